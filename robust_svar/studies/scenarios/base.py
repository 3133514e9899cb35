"""What a study needs from a source of data."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from itertools import product
from numbers import Real
from typing import Any, TypeAlias, TypeVar

import numpy as np

Metric: TypeAlias = Callable[[Any, Any], float | Mapping[str, float]]
Built = TypeVar("Built")


class Scenario:
    """Subclass this and write `draw`. Attributes that are numbers or text become its labels."""

    def draw(self, rng: np.random.Generator) -> Any:
        """One data set, with whatever truth the metrics need. Its `inputs` are the arguments of `fit`."""
        raise NotImplementedError("a Scenario must define draw(self, rng)")

    def fit(self, estimator: Any, draw: Any) -> Any:
        """Apply a fresh estimator, or a function, to a copy of the draw's inputs."""
        inputs = deepcopy(draw.inputs)
        if not hasattr(estimator, "fit"):
            return estimator(*inputs)
        fitted = estimator.fit(*inputs)
        return estimator if fitted is None else fitted

    @property
    def labels(self) -> dict[str, Any]:
        """The columns that identify this scenario in the results."""
        plain = {name: value for name, value in vars(self).items() if isinstance(value, str | Real)}
        return plain or {"scenario": type(self).__name__}

    @property
    def metrics(self) -> Mapping[str, Metric]:
        """The metrics that a study may ask for by name: functions of the fitted model and the draw."""
        return {}

    @property
    def default_metrics(self) -> tuple[str, ...]:
        """Those that a study records unless told otherwise."""
        return tuple(self.metrics)

    @property
    def is_random(self) -> bool:
        """Whether draws differ. If not, a study runs one replication."""
        return True


def cross(build: Callable[..., Built], **choices: Any) -> list[Built]:
    """Call `build` on every combination of the keywords. A list holds alternatives; other values are fixed.

    `cross(RowOutliers, size=[3, 10], rate=0.05)` is `[RowOutliers(3, 0.05), RowOutliers(10, 0.05)]`.
    """
    lists = [choice if isinstance(choice, list | range) else [choice] for choice in choices.values()]
    return [build(**dict(zip(choices, values, strict=True))) for values in product(*lists)]
