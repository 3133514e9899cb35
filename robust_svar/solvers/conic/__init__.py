"""Any problem, through its CVXPY declaration and any installed solver."""
