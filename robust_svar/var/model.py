"""`SparseVAR`, the recommended estimator."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from robust_svar._base.arrays import Floats
from robust_svar._base.scale import Scaling
from robust_svar._base.threads import one_thread
from robust_svar.cleaning import Cleaning, Repair, as_rules, clean_panel
from robust_svar.drivers import BlockFolds, Recipe, standardise
from robust_svar.errors import note, require, require_choice, require_count
from robust_svar.problems import L1, Loss, Penalty, Squared
from robust_svar.problems.memory import remembering
from robust_svar.series import Panel, align_exog, as_panel
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign, exog_terms
from robust_svar.solvers import Solver
from robust_svar.var import checks
from robust_svar.var.analysis import AnalysedVAR
from robust_svar.var.convex import ConvexFit, ConvexVAR
from robust_svar.var.order import default_max_lags, lag_scores
from robust_svar.var.restrictions import as_list


class SparseVAR(AnalysedVAR):
    """A sparse vector autoregression that repairs recording errors and gaps, and keeps real shocks.

    y_t = intercept + A_1 y_(t-1) + ... + A_p y_(t-p) + exogenous terms + z_t. The series are standardised and
    whitened, an adaptively weighted penalty picks the non-zero coefficients, and a second stage refits them.

    Args:
        lags: the order p, or "auto" for BIC up to `max_lags`.
        loss: any `Loss`; squared by default, which is the most accurate once the series are cleaned.
        penalty: any `Penalty`; L1 by default.
        lam: a number, a list to choose from, or a rule: "auto", "sparse", "min", "1se" or "bic". See `Recipe`.
        clean: whether to repair errors and fill gaps, or a `Cleaning` with rules for that.
        intercept: whether to fit one. It is never penalised.
        exog_lags: n for lags 0 to n of each exogenous column, a list of lags, or a mapping by column.
        constraints: `Zero`, `NonNegative`, `NonPositive`, `Stable`, or functions from the list of lag
            matrices, as CVXPY expressions in the data's units, to CVXPY constraints.
        shrink_to: what the penalty pulls toward: "zero" or "random-walk".
        gamma: the power in the adaptive weights; zero gives equal weights.
        cv: a number of contiguous blocks, or `RollingFolds`.
        refit: the second stage: the estimator's own "loss", "gls", or None.
        max_lags: by default up to 8, and fewer where rows are few or series many.
        solver: "auto", "numba", the name of a CVXPY solver, or a `Solver`.
    """

    _sparse_order = True

    def __init__(
        self,
        lags: int | Literal["auto"] = "auto",
        *,
        loss: Loss | None = None,
        penalty: Penalty | None = None,
        lam: float | Sequence[float] | str = "auto",
        clean: bool | Cleaning = True,
        intercept: bool = True,
        exog_lags: Any = 0,
        constraints: Any = (),
        shrink_to: Literal["zero", "random-walk"] = "zero",
        gamma: float = 1.0,
        cv: int | BlockFolds = 10,
        refit: Literal["loss", "gls"] | None = "loss",
        max_lags: int | None = None,
        solver: str | Solver = "auto",
    ) -> None:
        self.lags = lags
        self.loss = loss
        self.penalty = penalty
        self.lam = lam
        self.clean = clean
        self.intercept = intercept
        self.exog_lags = exog_lags
        self.constraints = constraints
        self.shrink_to = shrink_to
        self.gamma = gamma
        self.cv = cv
        self.refit = refit
        self.max_lags = max_lags
        self.solver = solver

    @one_thread()
    @remembering()
    def fit(self, series: Any, exog: Any = None) -> Self:
        """Fit to a table with one row a time and one column a series. The input is never changed."""
        panel, rules = as_panel(series), as_rules(self.clean)
        outside = align_exog(exog, panel) if exog is not None else _no_exog(panel)
        convex = self._convex(panel, outside)
        design = self._longest_design(panel, outside, convex.recipe)
        convex.check(design)
        given = checks.complete_exog(outside, fills=rules is not None)
        exog_scaling = standardise(given, self.intercept)
        terms, cleaned = exog_scaling.apply(given), None
        if rules is None:
            scaling = standardise(panel.values, design.intercept)
            imputed = ImputedData(scaling.apply(panel.values))
            checks.check_range(imputed.values, panel)
        else:
            order = None if self.lags == "auto" else design.lags
            cleaned = clean_panel(
                panel, design.fixed(terms)[:, : len(design.exog_terms)], rules, order, design.intercept
            )
            scaling, imputed = cleaned.scaling, cleaned.imputed(design)
        checks.check_distinct(scaling.apply(panel.values), panel)
        scores = None
        if self.lags == "auto" and design.lags > 1:
            scores = lag_scores(*imputed.moments(design, terms), design, self._sparse_order)
            design = replace(design, lags=int(np.argmin(scores)) + 1)
            imputed = imputed if cleaned is None else cleaned.imputed(design)
        fitted = convex.fit(design, imputed, terms, scaling.scale)
        if cleaned is not None:
            fitted = fitted._replace(
                dynamics=cleaned.with_noise(fitted.dynamics, imputed, terms, fitted.fit.df_model)
            )
        repair = None if cleaned is None else cleaned.repair
        self.lag_scores_ = (
            None if scores is None else pd.Series(scores, pd.RangeIndex(1, len(scores) + 1), name="BIC")
        )
        self._keep(panel, replace(outside, values=given), fitted, repair, scaling, exog_scaling)
        return self

    def _convex(self, panel: Panel, exog: Panel) -> ConvexVAR:
        require_choice(self.shrink_to, "shrink_to", ("zero", "random-walk"))
        require_choice(self.intercept, "intercept", (True, False))
        loss, penalty = self.loss or Squared(), self.penalty or L1()
        require(isinstance(loss, Loss), f"loss must be a Loss, such as Huber(), not {loss!r}.")
        require(isinstance(penalty, Penalty), f"penalty must be a Penalty, such as L1(), not {penalty!r}.")
        recipe = Recipe(loss, penalty, self.lam, self.gamma, self.cv, self.refit, self.solver)
        toward_walk = self.shrink_to == "random-walk"
        return ConvexVAR(recipe, as_list(self.constraints), toward_walk, panel.columns, exog.columns)

    def _longest_design(self, panel: Panel, exog: Panel, recipe: Recipe) -> LagDesign:
        """The design at the given order, or at the longest one to try, after checking that the data allow it."""
        (rows, k), lags = panel.values.shape, self.lags
        if lags == "auto":
            lags = default_max_lags(rows, k) if self.max_lags is None else self.max_lags
        require_count(lags, "max_lags" if self.lags == "auto" else 'lags, unless it is "auto",')
        design = LagDesign(k, int(lags), exog_terms(self.exog_lags, exog.columns), bool(self.intercept))
        checks.check_size(rows, design, unpenalised=recipe.fixed_lam == 0)
        if not self.clean:
            panel.require_complete("Fill it in, or use clean=True, which fits through gaps.")
        checks.check_variation(panel, "Series", "Drop it.")
        if self.intercept and len(exog.columns):
            checks.check_variation(exog, "Exogenous variable", "The intercept does its job; drop it.")
        return design

    def _keep(
        self,
        panel: Panel,
        exog: Panel,
        fitted: ConvexFit,
        repair: Repair | None,
        scaling: Scaling,
        exog_scaling: Scaling,
    ) -> None:
        self.data_, self.exog_, self.fit_, self.repair_ = panel, exog, fitted.fit, repair
        self.scaling_, self.exog_scaling_ = scaling, exog_scaling
        self.dynamics_ = fitted.dynamics.in_units(scaling, exog_scaling)
        if fitted.dynamics.has_root_beyond(1 + 1e-9 if self.shrink_to == "random-walk" else 1):
            largest = abs(fitted.dynamics.roots()[0])
            note(
                f"The fitted system is not stable: its largest root is {largest:.4f}, so forecasts do not settle. "
                "Difference the series that trend, or add the constraint Stable()."
            )


def _no_exog(panel: Panel) -> Panel:
    values: Floats = np.empty((len(panel.values), 0))
    return replace(panel, values=values, columns=pd.RangeIndex(0))
