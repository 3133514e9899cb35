"""Losses: functions of the whitened residuals `r`, an n by k matrix."""
