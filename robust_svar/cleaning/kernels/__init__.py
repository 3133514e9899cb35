"""The compiled part of cleaning: a local search for the cheapest account of a series.

An account says which cells are recording errors and what their true values were. Its cost is -2·log of its
probability: the squared whitened innovations, capped where calling one a shock is cheaper, plus a price for
each error. An error at time t disturbs the innovations of rows t to t + lags; a shock disturbs only its own.
"""
