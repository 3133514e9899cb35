"""Losses, penalties and outliers, live. Open it with `marimo run problems/notebook.py`, or `marimo edit`."""

import marimo

app = marimo.App(width="medium", app_title="Losses, penalties and outliers")


@app.cell
def _():
    import marimo as mo
    import numpy as np
    from matplotlib.figure import Figure

    from robust_svar.problems import L1, Absolute, ElasticNet, GroupLasso, Huber, Problem, Ridge, Squared
    from robust_svar.solvers import solve_path
    from robust_svar.studies import RowOutliers, VARScenario

    # Add a Loss or a Penalty of your own here, and it appears in the menu.
    losses = {"Squared": Squared(), "Huber": Huber(), "Absolute": Absolute()}
    penalties = {
        "Lasso": L1(),
        "Ridge": Ridge(),
        "Elastic net": ElasticNet(),
        "Groups by source": GroupLasso(range(6)),
    }
    lams = [float(f"{lam:.2g}") for lam in np.geomspace(0.1, 10_000, 26)]
    return Figure, Problem, RowOutliers, VARScenario, lams, losses, mo, np, penalties, solve_path


@app.cell
def _(lams, losses, mo, penalties):
    size = mo.ui.slider(0, 20, 1, value=5, label="Outlier size", show_value=True)
    rate = mo.ui.slider(0, 0.1, 0.01, value=0.02, label="Outlier rate", show_value=True)
    lam = mo.ui.slider(steps=lams, value=lams[10], label="λ", show_value=True)
    loss = mo.ui.dropdown(losses, value="Squared", label="Loss")
    penalty = mo.ui.dropdown(penalties, value="Lasso", label="Penalty")
    adaptive = mo.ui.checkbox(True, label="Adaptive weights")
    clean_lags = mo.ui.checkbox(False, label="Keep outliers out of the lags")
    mo.vstack(
        [
            mo.md(
                "# Losses, penalties and outliers\n"
                "A VAR(1) of six series, 300 rows long, has six true coefficients. Raise the outliers and "
                "look for a loss that copes. Then keep them out of the lags, and try again."
            ),
            mo.hstack([size, rate, lam], justify="start", gap=2, wrap=True),
            mo.hstack([loss, penalty, adaptive, clean_lags], justify="start", gap=2, wrap=True),
        ]
    )
    return adaptive, clean_lags, lam, loss, penalty, rate, size


@app.cell
def _(RowOutliers, VARScenario, clean_lags, rate, size):
    draw = VARScenario(rows=300, damage=RowOutliers(size.value, rate.value)).draw(0)
    X, Y = (draw.clean if clean_lags.value else draw.series)[:-1], draw.series[1:]
    return X, Y, draw


@app.cell
def _(Problem, X, Y, adaptive, draw, lams, loss, np, penalty, solve_path):
    weights = 1 / np.abs(np.linalg.lstsq(X, Y)[0]) if adaptive.value else None
    problem = Problem(X, Y, loss=loss.value, penalty=penalty.value, weights=weights)
    path = solve_path(problem, lams)  # the whole path, so that moving λ needs no solve
    errors = np.sqrt(np.mean((path.coef - draw.coef[0].T) ** 2, axis=(1, 2)))
    return errors, path, problem


@app.cell
def _(Figure, draw, errors, lam, lams, mo, np, path):
    at = lams.index(lam.value)
    figure = Figure(figsize=(11, 3.3), layout="constrained")
    *matrices, curve = figure.subplots(1, 3, width_ratios=[1, 1, 1.4])
    for ax, title, matrix in zip(
        matrices, ["True A", "Estimate"], [draw.coef[0], path.coef[at].T], strict=True
    ):
        ax.imshow(matrix, cmap="RdBu_r", vmin=-1.5, vmax=1.5)
        ax.set(title=title, xlabel="lagged series", ylabel="equation")
        for row, column in np.argwhere(matrix):
            ax.text(column, row, f"{matrix[row, column]:.2f}", ha="center", va="center", size=8)
    curve.semilogx(lams, errors, lam.value, errors[at], "o")
    curve.set(title="Error along the path", xlabel="λ", ylabel="RMSE", ylim=(0, None))
    kept = np.count_nonzero(path.coef[at])
    mo.vstack([mo.md(f"**RMSE {errors[at]:.4f}**, with {kept} coefficients. Solver: {path.solver}."), figure])


@app.cell
def _(mo, problem):
    mo.md(f"$$\n{problem.latex()}\n$$")


if __name__ == "__main__":
    app.run()
