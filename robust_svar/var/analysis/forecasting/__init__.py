"""Forecasts with their uncertainty: intervals, simulated paths, and scenarios."""
