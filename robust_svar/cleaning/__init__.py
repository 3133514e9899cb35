"""Finds and repairs recording errors and gaps in a VAR's series, and keeps the real shocks."""
