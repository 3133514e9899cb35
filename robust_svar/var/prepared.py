"""The series as a fit sees them: checked, cleaned and standardised."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from robust_svar._base.scale import Scaling, standardise
from robust_svar.cleaning import Cleaning, clean_panel
from robust_svar.series import Panel
from robust_svar.series.calendar import Calendar, find_calendar
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign
from robust_svar.shrinkage import Regression
from robust_svar.var import checks


class Prepared:
    """`values` and `terms` are the standardised series and exogenous columns. `lags` is the user's order, if any."""

    def __init__(
        self, panel: Panel, exog: Panel, rules: Cleaning | None, design: LagDesign, lags: int | None
    ) -> None:
        self.panel, self.exog = (
            panel,
            replace(exog, values=checks.complete_exog(exog, fills=rules is not None)),
        )
        self.exog_scaling = standardise(self.exog.values, design.intercept)
        self.terms, self.cleaned = self.exog_scaling.apply(self.exog.values), None
        if rules is None:
            self.scaling = standardise(panel.values, design.intercept)
            self.values, self.trust = self.scaling.apply(panel.values), np.ones(panel.values.shape)
            checks.check_range(self.values, panel)
        else:
            lagged = design.fixed(self.terms)[:, : len(design.exog_terms)]
            self.cleaned = cleaned = clean_panel(panel, lagged, rules, lags, design.intercept)
            self.scaling, self.values, self.trust = (
                cleaned.scaling,
                cleaned.scaling.apply(cleaned.values),
                cleaned.trust,
            )
        checks.check_distinct(self.scaling.apply(panel.values), panel)

    def imputed(self, design: LagDesign) -> ImputedData:
        """For the sparse fit, which takes the uncertainty of the filled cells into its moments."""
        return ImputedData(self.values) if self.cleaned is None else self.cleaned.imputed(design)

    def calendar(self) -> Calendar:
        return find_calendar(np.where(self.trust > 0, self.values, np.nan), self.panel.index)

    def regression(self, design: LagDesign, calendar: Calendar) -> Regression:
        """For the learned prior, which gives the filled cells no weight."""
        index, effects = self.panel.index, calendar.term_effects(self.panel.index)
        groups = [f"exogenous {self.exog.columns[column]}" for column, _ in design.exog_terms]
        return Regression(
            replace(design, calendar_terms=len(effects)),
            self.values,
            np.hstack([self.terms, calendar.terms(index)]),
            calendar.seasons,
            (*groups, *effects),
            self.trust * self.panel.within(design.start)[:, None],
        )

    def regressor_scaling(self, design: LagDesign) -> Scaling:
        """That of the exogenous columns and then the calendar's, which need none."""
        extra = (0, design.calendar_terms)
        return Scaling(
            np.pad(self.exog_scaling.centre, extra), np.pad(self.exog_scaling.scale, extra, constant_values=1)
        )
