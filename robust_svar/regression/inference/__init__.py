"""Covariances, tests and intervals of a fitted regression."""
