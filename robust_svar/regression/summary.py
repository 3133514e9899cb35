"""A fitted regression as a table and a few lines of text."""

import html
from dataclasses import dataclass

import pandas as pd

from robust_svar._base.text import listing
from robust_svar.regression.inference import FTest
from robust_svar.series import show_time

_MOST_ROWS_LISTED = 25


def exact_fit_text(rows: int, outliers: int) -> str:
    return (
        f"Exact fit: {rows - outliers} of {rows} rows lie on the plane. They show no noise, so intervals "
        "have no width and tests mean nothing."
    )


@dataclass(frozen=True, eq=False, repr=False)
class RegressionSummary:
    """`table` has the columns coef, stderr, t, p, lower and upper. Rows are given by their labels."""

    method: str
    table: pd.DataFrame
    alpha: float
    rows: int
    scale: float
    slopes_test: FTest
    outliers: pd.Index
    suspects: pd.Index
    numbered: bool  # the rows had no labels, and are counted from 1

    def __repr__(self) -> str:
        return "\n".join([self._title(), "", self._formatted().to_string(), "", *self._remarks()])

    def _repr_html_(self) -> str:
        title, *remarks = (f"<p>{html.escape(line)}</p>" for line in [self._title(), *self._remarks()])
        return "\n".join([title, self._formatted().to_html(), *remarks])

    def _title(self) -> str:
        return f"Robust regression ({self.method}) on {self.rows:,} rows; noise deviation {self.scale:.4g}"

    def _formatted(self) -> pd.DataFrame:
        shown = self.table.map("{:.5g}".format)
        shown["t"], shown["p"] = self.table["t"].map("{:.2f}".format), self.table["p"].map("{:.3g}".format)
        ends = {"lower": f"{50 * self.alpha:g}%", "upper": f"{100 - 50 * self.alpha:g}%"}
        return shown[["coef"]] if self.scale == 0 else shown.rename(columns=ends)

    def _remarks(self) -> list[str]:
        test = self.slopes_test
        lines = [
            exact_fit_text(self.rows, len(self.outliers))
            if self.scale == 0
            else f"All slopes zero: F{test.df} = {test.statistic:.4g}, p = {test.p_value:.3g}",
            f"Outliers ({len(self.outliers):,}): {self._listed(self.outliers)}"
            if len(self.outliers)
            else "Outliers: none",
        ]
        if len(self.suspects):
            lines.append(f"Suspect, but kept on a close call: {self._listed(self.suspects)}")
        return lines

    def _listed(self, labels: pd.Index) -> str:
        rows = f"row{'s' * (len(labels) > 1)} {listing(map(show_time, labels), _MOST_ROWS_LISTED)}"
        return rows + " (counted from 1)" * self.numbered
