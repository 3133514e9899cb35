"""One replication: a draw, and every estimator's scores on it."""

import sys
import time
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numba.core import event

from robust_svar.errors import require
from robust_svar.progress import show_progress
from robust_svar.studies.backtesting import fresh
from robust_svar.studies.results import Outcome
from robust_svar.studies.scenarios.base import Metric, Scenario

SECONDS = "seconds"  # the one metric that the runner measures itself


def replicate(
    scenario: Scenario, estimators: list[Any], metrics: Mapping[str, Metric | None], seeds: tuple[int, int]
) -> list[Outcome]:
    """The outcome of each estimator. All that is random comes from `seeds`."""
    for_draw, for_fits = np.random.SeedSequence(seeds).spawn(2)
    draw = scenario.draw(np.random.default_rng(for_draw))
    seed = int(for_fits.generate_state(1)[0] >> 1)
    with show_progress(False):
        return [_outcome(scenario, estimator, draw, metrics, seed) for estimator in estimators]


def _outcome(
    scenario: Scenario, estimator: Any, draw: Any, metrics: Mapping[str, Metric | None], seed: int
) -> Outcome:
    scores: dict[str, float] = {}
    errors = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        for category in (UserWarning, RuntimeWarning):
            warnings.simplefilter("always", category)
        try:
            model, seconds = _timed_fit(scenario, estimator, draw, seed, repeat_if_cold=SECONDS in metrics)
        except Exception as error:
            errors.append(f"{type(error).__name__}: {error}")
        else:
            for name, metric in metrics.items():
                try:
                    scores |= _named(name, seconds if metric is None else metric(model, draw))
                except Exception as error:
                    errors.append(f"metric {name}: {type(error).__name__}: {error}")
    notes = dict.fromkeys(str(warning.message) for warning in caught)
    return {"scores": scores, "error": "; ".join(errors), "notes": " ".join(notes)}


def _timed_fit(
    scenario: Scenario, estimator: Any, draw: Any, seed: int, repeat_if_cold: bool
) -> tuple[Any, float]:
    copy, modules = _seeded(fresh(estimator), seed), len(sys.modules)
    with event.install_recorder("numba:compiler_lock") as compilations:
        start = time.perf_counter()
        model = scenario.fit(copy, draw)
        seconds = time.perf_counter() - start
    if repeat_if_cold and (compilations.buffer or len(sys.modules) > modules):
        # Imports and compilation are paid once a process, and are no part of a fit's time.
        return _timed_fit(scenario, estimator, draw, seed, repeat_if_cold=False)
    return model, seconds


def _seeded(estimator: Any, seed: int) -> Any:
    """Fill in seeds that were left open, which would otherwise depend on the worker."""
    if hasattr(estimator, "get_params"):
        unset = [name for name, value in estimator.get_params().items() if value is None]
        seeds = {name: seed for name in unset if name.rpartition("__")[2] in ("random_state", "seed")}
        if seeds:
            estimator.set_params(**seeds)
    return estimator


def _named(name: str, score: Any) -> dict[str, float]:
    scores = score if isinstance(score, Mapping) else {name: score}
    for each in scores.values():
        require(
            np.ndim(each) == 0, f"it must return a number or a dictionary of them, not shape {np.shape(each)}"
        )
    return {str(key): float(each) for key, each in scores.items()}
