"""Why a robust loss cannot fix a bad lag.

Let y_t = a y_(t-1) + z_t, recorded as x_t = y_t + e_t, where e_t is rarely not zero. One error spoils two
rows of the regression of x_t on x_(t-1):

    as the response:    the residual is z_t + e_t
    as the regressor:   the residual is z_(t+1) - a e_t

A row pulls on the estimate with (slope of the loss at its residual) * (its regressor). A robust loss bounds
the first factor, which deals with the first row. In the second, the regressor is the error itself, and the
pull is always towards a = 0. Least squares tends to a * var(y) / (var(y) + var(e)), and with large errors
the absolute loss does no better. The remedy is to repair the series, as SparseVAR does.
"""

import cvxpy as cp

from robust_svar.studies import CellOutliers, VARProcess, VARScenario

LOSSES = {"squared": cp.square, "Huber": lambda r: cp.huber(r, 1.345), "absolute": cp.abs}


def slope(regressor, response, loss):
    a = cp.Variable()
    cp.Problem(cp.Minimize(cp.sum(loss(response - a * regressor)))).solve(solver="CLARABEL")
    return float(a.value)


def estimates(size, rate=0.05, a=0.8):
    """For each place where the errors may sit, the estimate of a under each loss."""
    draw = VARScenario(VARProcess([[a]]), rows=1000, damage=CellOutliers(size, rate)).draw(0)
    x, y = draw.series[:, 0], draw.clean[:, 0]
    cases = {"nowhere": (y, y), "responses only": (y, x), "lags only": (x, y), "both, as in a VAR": (x, x)}
    return {
        place: {name: slope(lagged[:-1], current[1:], loss) for name, loss in LOSSES.items()}
        for place, (lagged, current) in cases.items()
    }


if __name__ == "__main__":
    print("Estimates of a = 0.8 with 5% of the values off by 40")
    print(f"{'errors in':>18}" + "".join(f"{name:>10}" for name in LOSSES))
    for place, found in estimates(size=40).items():
        print(f"{place:>18}" + "".join(f"{value:10.2f}" for value in found.values()))
    variance = 1 / (1 - 0.8**2)
    print(f"The formula's limit for least squares: {0.8 * variance / (variance + 0.05 * 40**2):.2f}")
