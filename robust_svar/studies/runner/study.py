"""The Monte Carlo runner."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from robust_svar import __version__
from robust_svar.errors import note, require, require_count
from robust_svar.parallel import check_workers, finished_tasks
from robust_svar.studies.outside import EachSeries, Lagged
from robust_svar.studies.results import RESERVED, Outcome, Results, Task, collect
from robust_svar.studies.runner.fingerprint import fingerprint
from robust_svar.studies.runner.replication import SECONDS, replicate
from robust_svar.studies.runner.store import Store
from robust_svar.studies.scenarios.base import Metric, Scenario
from robust_svar.studies.scenarios.simulated import GeneratedScenario

MAX_FITS = 5_000_000  # their records are held in memory


@dataclass(frozen=True, eq=False)
class Study:
    """Every estimator on the same draws of every scenario.

    Each of the first three arguments is one item, a list, or a dictionary that names its items.

    Attributes:
        scenarios: `Scenario`s, or functions from a random generator to a draw.
        estimators: objects with `fit`, or functions of the data that return a model or its coefficients.
        metrics: names that the scenarios know, "seconds", or functions of the fitted model and the draw
            that return a number or a dictionary of numbers. By default, the scenarios' own.
        seed: a draw depends on this and the replication's number, and on nothing else in the study.
        published: figures for tables to show alongside. Its columns are some of the scenarios' labels,
            "estimator", and one for each metric.
    """

    scenarios: Any
    estimators: Any
    metrics: Any = None
    _: KW_ONLY
    replications: int = 100
    seed: int = 0
    title: str = ""
    published: pd.DataFrame | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        require_count(self.replications, "replications")
        require_count(self.seed, "seed", least=0)
        scenarios = self._scenarios()
        fits = len(scenarios) * len(named_estimators(self.estimators)) * self.replications
        require(
            fits <= MAX_FITS,
            f"The study has {fits:,} fits; the limit is {MAX_FITS:,}. Use fewer replications.",
        )
        for _, scenario in scenarios:
            self._metrics(scenario)

    def run(
        self, store: str | os.PathLike[str] | None = None, *, n_jobs: int = 1, client: Any = None
    ) -> Results:
        """Run the replications, on `n_jobs` processes or on a Dask `client` or address.

        Each finished replication is added to the file `store`, and those already there are not run again.
        """
        check_workers(n_jobs, client)
        labels, scenarios = zip(*self._scenarios(), strict=True)
        estimators = named_estimators(self.estimators)
        metrics = [self._metrics(scenario) for scenario in scenarios]
        # One replication of every scenario comes before the next, so that a mistake in any shows early.
        tasks = [
            (position, replication)
            for replication in range(self.replications)
            for position, scenario in enumerate(scenarios)
            if scenario.is_random or replication == 0
        ]
        file = None if store is None else Store(store, self._settings(), list(labels), list(estimators))
        finished = {} if file is None else file.resume()
        left = [task for task in tasks if task not in finished]
        work = partial(_run_task, scenarios, list(estimators.values()), metrics, self.seed)
        answers = finished_tasks(work, left, n_jobs=n_jobs, client=client, description="Replications")
        for position, outcomes in answers:
            finished[left[position]] = outcomes
            if file is not None:
                file.add(left[position], outcomes)
        asked = list(dict.fromkeys(name for each in metrics for name in each))
        wanted = {task: finished[task] for task in sorted(tasks)}
        results = Results(*collect(wanted, list(labels), list(estimators), asked), self.title, self.published)
        if len(results.failures):
            note(results.failure_report())
        return results

    def _scenarios(self) -> list[tuple[dict[str, Any], Scenario]]:
        labelled: list[tuple[dict[str, Any], Scenario]] = []
        for name, given in _items(self.scenarios, "scenarios"):
            valid = isinstance(given, Scenario) or (callable(given) and not isinstance(given, type))
            require(valid, f"A scenario must be like VARScenario(), or a function of a generator: {given!r}.")
            scenario = given if isinstance(given, Scenario) else GeneratedScenario(given)
            labels = scenario.labels if name is None else {"scenario": name}
            require(
                not RESERVED & labels.keys(), f"A scenario's labels must not be among {sorted(RESERVED)}."
            )
            require(
                all(labels != other for other, _ in labelled),
                f"Two scenarios have the labels {labels}. Name them: pass a dictionary of scenarios.",
            )
            labelled.append((labels, scenario))
        return labelled

    def _metrics(self, scenario: Scenario) -> dict[str, Metric | None]:
        known: dict[str, Metric | None] = {**scenario.metrics, SECONDS: None}
        named: dict[str, Metric | None] = {}
        for name, metric in _items(
            scenario.default_metrics if self.metrics is None else self.metrics, "metrics"
        ):
            require(
                callable(metric) or (isinstance(metric, str) and metric in known),
                f"{type(scenario).__name__} has no metric {metric!r}. Use {', '.join(known)}, or a function.",
            )
            name = name or (_own_name(metric) if callable(metric) else metric)
            require(name not in named, f"Two metrics are called {name}. Pass a dictionary that names them.")
            require(name not in RESERVED | scenario.labels.keys(), f"{name} is taken. Rename that metric.")
            named[name] = metric if callable(metric) else known[metric]
        return named

    def _settings(self) -> dict[str, str]:
        """All that decides a replication's result. Their number does not, so a store can be extended."""
        scenarios, estimators = self._scenarios(), named_estimators(self.estimators)
        return {
            "the package's version": __version__,
            "the seed": str(self.seed),
            "the scenarios": fingerprint(scenarios),
            "the metrics": fingerprint([self._metrics(scenario) for _, scenario in scenarios]),
            "the list of estimators": fingerprint(list(estimators)),
        } | {f"estimator {name}": fingerprint(estimator) for name, estimator in estimators.items()}


def named_estimators(estimators: Any) -> dict[str, Any]:
    """One estimator, a list or a dictionary, checked and by name."""
    named = {}
    for name, estimator in _items(estimators, "estimators"):
        valid = (hasattr(estimator, "fit") or callable(estimator)) and not isinstance(estimator, type)
        require(valid, f"An estimator must be an object with fit, as HAL() is, or a function: {estimator!r}.")
        name = name or _own_name(estimator)
        require(name not in named, f"Two estimators are called {name}. Pass a dictionary that names them.")
        named[name] = estimator
    return named


def _run_task(
    scenarios: tuple[Scenario, ...],
    estimators: list[Any],
    metrics: list[dict[str, Metric | None]],
    seed: int,
    task: Task,
) -> list[Outcome]:
    position, replication = task
    return replicate(scenarios[position], estimators, metrics[position], (seed, replication))


def _items(given: Any, what: str) -> list[tuple[str | None, Any]]:
    """(name, item) pairs from a dictionary, or (None, item) pairs from a list or a lone item."""
    items: list[tuple[str | None, Any]]
    if isinstance(given, Mapping):
        items = [(str(name), item) for name, item in given.items()]
    elif isinstance(given, list | tuple):
        items = [(None, item) for item in given]
    else:
        require(
            isinstance(given, str) or not isinstance(given, Iterable),
            f"{what} must be a list or a dictionary.",
        )
        items = [(None, given)]
    require(items, f"A study needs {what}; none were given.")
    return items


def _own_name(item: Any) -> str:
    if isinstance(item, Lagged | EachSeries):
        return _own_name(item.regressor if isinstance(item, Lagged) else item.model)
    return str(getattr(item, "__name__", type(item).__name__))
