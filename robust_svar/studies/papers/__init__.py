"""The experiments of the two papers, as named studies, with the figures that the papers print."""
