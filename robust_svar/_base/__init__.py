"""What every layer may use: array types, size limits, threads and the robust scale."""
