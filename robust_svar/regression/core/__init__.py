"""What every method builds on: the standardised rows, least squares on subsets of them, and starting fits."""
