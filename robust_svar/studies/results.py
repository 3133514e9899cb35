"""What a study found, as tidy frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from robust_svar.errors import require, require_choice
from robust_svar.studies.tables import Table

Task: TypeAlias = tuple[int, int]  # a scenario's position, and a replication
Outcome: TypeAlias = dict[str, Any]  # of one estimator on one draw: its scores, error and notes

RESERVED = {
    "estimator",
    "replication",
    "error",
    "notes",
    "metric",
    "mean",
    "se",
    "count",
    "failed",
    "published",
}


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The scores of every fit.

    Attributes:
        records: a row for each scenario, replication and estimator, and a column for each metric. `error`
            says why a fit or a metric failed, and `notes` holds the fit's warnings; both are usually empty.
        labels: the columns that identify a scenario.
        metrics: the columns that hold scores.
    """

    records: pd.DataFrame
    labels: list[str]
    metrics: list[str]
    title: str = ""
    published: pd.DataFrame | None = None

    @property
    def failures(self) -> pd.DataFrame:
        """The records in which the fit or a metric raised an error."""
        return self.records[self.records["error"] != ""]

    def failure_report(self) -> str:
        """For each estimator that failed: how often, and the first reason."""
        fits = self.records["estimator"].value_counts()
        return " ".join(
            f"{name} failed in {len(errors)} of {fits[name]} replications, first with {errors.iloc[0]}"
            for name, errors in self.failures.groupby("estimator", sort=False)["error"]
        )

    def summary(self, *metrics: str, relative_to: str | None = None) -> pd.DataFrame:
        """A row for each scenario, metric and estimator, for the named metrics or for all.

        `mean` has the Monte Carlo standard error `se` and rests on `count` replications; `failed` counts
        those lost to an error. With `relative_to`, it is the ratio of means to that estimator's, on the
        draws where both have a score, and `se` allows for the pairing.
        """
        for metric in metrics:
            require_choice(metric, "metric", tuple(self.metrics))
        names = tuple(self.records["estimator"].unique())
        if relative_to is not None:
            require_choice(relative_to, "relative_to", names)
        rows = []
        for _, part in self.records.groupby(self.labels, sort=False, dropna=False):
            labels = part[self.labels].to_dict("records")[0]
            own = dict(list(part.groupby("estimator", sort=False)))
            for metric in metrics or self.metrics:
                baseline = None if relative_to is None else own[relative_to][metric].to_numpy()
                for name, fits in own.items():
                    scores = fits[metric].to_numpy()
                    failed = int(np.sum(np.isnan(scores) & (fits["error"] != "")))
                    where = {**labels, "metric": metric, "estimator": name}
                    rows.append({**where, **_average(scores, baseline), "failed": failed})
        summary = pd.DataFrame(rows)
        return summary if self.published is None or relative_to else self._beside_published(summary)

    def table(self, *metrics: str, relative_to: str | None = None) -> Table:
        """The summary with a column for each estimator, ready to print or save."""
        title = self.title if relative_to is None else f"{self.title} (ratios to {relative_to})".strip()
        return Table(self.summary(*metrics, relative_to=relative_to), self.labels, title)

    def __repr__(self) -> str:
        return self.table().text()

    def _repr_html_(self) -> str:
        return self.table().html()

    def _beside_published(self, summary: pd.DataFrame) -> pd.DataFrame:
        assert self.published is not None
        keys = [name for name in [*self.labels, "estimator"] if name in self.published]
        metrics = [name for name in self.metrics if name in self.published]
        figures = self.published.melt(keys, metrics, "metric", "published").dropna(subset="published")
        repeated = figures.duplicated([*keys, "metric"]).any()
        require(not repeated, f"published has several figures for the same {', '.join(keys)} and metric.")
        return summary.merge(figures, how="left", on=[*keys, "metric"])


def collect(
    finished: Mapping[Task, list[Outcome]],
    labels: Sequence[dict[str, Any]],
    estimators: list[str],
    asked: list[str],
) -> tuple[pd.DataFrame, list[str], list[str]]:
    """The records of these replications, the names of the label columns, and those of the metric columns."""
    outcomes = [outcome for each in finished.values() for outcome in each]
    scenario, replication = np.array(list(finished), int).reshape(-1, 2).repeat(len(estimators), axis=0).T
    where = pd.DataFrame(labels).iloc[scenario].reset_index(drop=True)
    scores = pd.DataFrame([outcome["scores"] for outcome in outcomes], index=where.index, dtype=float)
    # A metric that returns a dictionary names its own columns. One that always failed still gets a column.
    if set(scores) <= set(asked):
        scores = scores.reindex(columns=asked)
    clashes = (RESERVED | set(where)) & set(scores)
    require(not clashes, f"A metric returns the names {sorted(clashes)}, which are taken. Rename them.")
    records = pd.concat(
        [where.assign(replication=replication, estimator=estimators * len(finished)), scores], axis=1
    )
    for name in ("error", "notes"):
        records[name] = [outcome[name] for outcome in outcomes]
    return records, list(where), list(scores)


def _average(scores: np.ndarray, baseline: np.ndarray | None) -> dict[str, float]:
    """A ratio of means and its standard error by the delta method. A plain mean is the ratio to ones."""
    baseline = np.ones(len(scores)) if baseline is None else baseline
    scored = ~np.isnan(scores) & ~np.isnan(baseline)
    scores, baseline, count = scores[scored], baseline[scored], int(scored.sum())
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = scores.sum() / baseline.sum()
        spread = np.sqrt(np.sum((scores - ratio * baseline) ** 2) * count / (count - 1))
        return {"mean": ratio, "se": spread / abs(baseline.sum()) if count > 1 else np.nan, "count": count}
