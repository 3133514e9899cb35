"""The series as a fit sees them: checked, cleaned, transformed and standardised."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from robust_svar._base.arrays import Mask
from robust_svar._base.scale import Scaling, standardise
from robust_svar.cleaning import Cleaning, clean_panel
from robust_svar.cleaning.fit_input import Cleaned
from robust_svar.cleaning.results import join_repairs
from robust_svar.series import Panel
from robust_svar.series.calendar import Calendar, find_calendar
from robust_svar.series.dynamics import Dynamics
from robust_svar.series.imputed import ImputedData
from robust_svar.series.lag_design import LagDesign
from robust_svar.series.recordings import naming_recording
from robust_svar.series.transforms import Transform
from robust_svar.shrinkage import Regression
from robust_svar.var import checks
from robust_svar.var.dense import known_covariance

_LEAST_KNOWN = 0.02  # of a series, so that the weights of its coefficients stay finite


class Prepared:
    """`values` and `terms` are the standardised series and exogenous columns. `lags` is the user's order, if any.

    Each recording is cleaned alone and in the data's units, where a wrong record is one cell. The transform follows.
    """

    def __init__(
        self,
        panel: Panel,
        exog: Panel,
        rules: Cleaning | None,
        design: LagDesign,
        lags: int | None,
        transform: Transform | None = None,
    ) -> None:
        self.panel, self.transform, self.lost = panel, transform, 0 if transform is None else transform.lost
        filled = [
            checks.complete_exog(exog.recording(at), rules is not None) for at in range(len(exog.spans))
        ]
        self.exog = replace(exog, values=np.vstack(filled))
        self.exog_scaling = standardise(self.exog.values, design.intercept)
        self.terms = self.exog_scaling.apply(self.exog.values)
        self.cleaned = [] if rules is None else self._clean(rules, design, lags)
        self.repair = join_repairs([each.repair for each in self.cleaned]) if self.cleaned else None
        values = panel.values if self.repair is None else self.repair.modelled
        self.trust = np.vstack([each.trust for each in self.cleaned] or [np.ones(values.shape)])
        recorded = panel.values
        if transform is not None:
            transform.check(replace(panel, values=np.where(self.trust > 0, recorded, np.nan)))
            values = transform.of_recordings(transform.kept_positive(values, recorded), panel.spans)
            recorded = transform.of_recordings(recorded, panel.spans)
            self.trust = transform.least_over_reach(self.trust) * ~np.isnan(values)
            checks.check_transformed(values, panel)
        if self._is_as_cleaned:
            self.scaling = self.cleaned[0].scaling
        else:
            self.scaling = standardise(np.where(np.isnan(recorded), np.nan, values), design.intercept)
        self.values = np.nan_to_num(self.scaling.apply(values))
        if rules is None:
            checks.check_range(self.values, panel)
        checks.check_distinct(self.scaling.apply(recorded), panel)

    def _clean(self, rules: Cleaning, design: LagDesign, lags: int | None) -> list[Cleaned]:
        found, logged = [], None if self.transform is None else self.transform.logged
        for at, rows in enumerate(self.panel.spans):
            terms = design.fixed(self.terms[rows])[:, : len(design.exog_terms)]
            with naming_recording(at) if self.panel.borders else nullcontext():
                found.append(
                    clean_panel(self.panel.recording(at), terms, rules, lags, design.intercept, logged=logged)
                )
        return found

    @property
    def _is_as_cleaned(self) -> bool:
        """Whether the fit takes the very series that one cleaner modelled."""
        return len(self.cleaned) == 1 and self.transform is None

    def usable(self, design: LagDesign) -> Mask:
        """(T,): the rows whose lags all lie in their own recording."""
        return self.panel.within(design.start + self.lost)

    def imputed(self, design: LagDesign) -> ImputedData:
        """For the sparse fit. It takes the uncertainty of the filled cells into its moments, where that is known."""
        if self._is_as_cleaned:
            return self.cleaned[0].imputed(design)
        usable = self.usable(design)
        if self.repair is None:
            return ImputedData(self.values, None if usable[design.start :].all() else 1.0 * usable)
        known = self.trust > 0
        weights = usable * self.repair.weights * known.mean(axis=1)
        return ImputedData(self.values, weights, known=np.maximum(known[usable].mean(axis=0), _LEAST_KNOWN))

    def with_noise(self, dynamics: Dynamics, imputed: ImputedData, df_model: float) -> Dynamics:
        """The sparse fit's dynamics, with a covariance in which the shocks have full weight."""
        if self._is_as_cleaned:
            return self.cleaned[0].with_noise(dynamics, imputed, self.terms, df_model)
        if self.repair is None:
            return dynamics
        usable = self.usable(dynamics.design)
        residuals = (self.values - dynamics.predict(self.values, self.terms))[usable]
        return replace(dynamics, sigma=known_covariance(residuals, self.trust[usable] > 0, df_model))

    def calendar(self) -> Calendar:
        """That of the longest recording. Without dates, the recordings' places in a cycle are not known."""
        rows = max(self.panel.spans, key=lambda span: span.stop - span.start)
        found = find_calendar(np.where(self.trust > 0, self.values, np.nan)[rows], self.panel.index[rows])
        return replace(found, effects=()) if self.panel.borders and not found.needs_dates else found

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
            self.trust * self.usable(design)[:, None],
            self.scaling.apply(self.repair.values) if self.repair and self.transform is None else None,
        )

    def regressor_scaling(self, design: LagDesign) -> Scaling:
        """That of the exogenous columns and then the calendar's, which need none."""
        extra = (0, design.calendar_terms)
        return Scaling(
            np.pad(self.exog_scaling.centre, extra), np.pad(self.exog_scaling.scale, extra, constant_values=1)
        )
