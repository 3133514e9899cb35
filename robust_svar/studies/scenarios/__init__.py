"""The sources of a study's data, simulated or observed, and the metrics that score a fit to them."""
