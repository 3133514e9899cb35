"""Penalties: functions of the penalised block `b` of the coefficients, with one weight an entry."""
