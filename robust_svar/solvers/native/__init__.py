"""The fast solvers, which are compiled with numba.

Coefficients are transposed here: `coef` is k by m, with one equation a row, and residuals are k by n. Every
loss is reduced to a run of penalised quadratics with one Hessian, Omega ⊗ G, which is never formed.
"""
