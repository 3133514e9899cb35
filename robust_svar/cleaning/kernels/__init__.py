"""The compiled part of cleaning: a local search for the most probable set of additive outliers.

An additive outlier at time t (to users an error or a spike) disturbs the innovations of rows t to t + lags. An
innovation outlier (a shock) disturbs only its own. The two are those of Fox (1972), "Outliers in time series".
Every cost here is -2·log of a probability.
"""
