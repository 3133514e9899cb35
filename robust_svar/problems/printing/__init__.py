"""A problem written out, as plain text and as LaTeX."""
