"""Methods that minimise one penalised quadratic."""
