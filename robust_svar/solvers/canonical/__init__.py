"""From a term to a form that the native solvers take: by probing its values, or reading its expression."""
