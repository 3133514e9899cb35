"""The default method: a search for outliers by minimum description length."""
