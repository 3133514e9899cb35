"""A loss and a penalty as a user writes them: one method each."""

import cvxpy as cp

from robust_svar.problems import Loss, Penalty


class LogCosh(Loss):
    def expression(self, r):
        return cp.logistic(2 * r) - r


class RowGroups(Penalty):
    def expression(self, b, weights):
        return cp.sum(cp.norm(cp.multiply(weights, b), 2, axis=1))
