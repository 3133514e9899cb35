"""Ways to contaminate a series: in how it is recorded, or in the noise that really drives it."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from robust_svar._base.arrays import Floats, Mask
from robust_svar.compiled import kernel
from robust_svar.errors import require, require_choice, require_count

Direction: TypeAlias = Literal["outward", "random"]


class Damage:
    """Subclass this and write either method. Both take and return a (T, k) array."""

    kind: ClassVar[str] = ""

    def drive(self, noise: Floats, rng: np.random.Generator) -> Floats:
        """Change the standard normal noise before it drives the series. Later rows follow from it."""
        return noise

    def record(self, series: Floats, unit: Floats, rng: np.random.Generator) -> Floats:
        """Change what is recorded of a series with mean zero. `unit` is one deviation of each column."""
        return series

    @property
    def labels(self) -> dict[str, Any]:
        """The settings that are numbers or text, and others than the class's defaults."""
        plain = {name: value for name, value in vars(self).items() if isinstance(value, str | Real)}
        return {name: value for name, value in plain.items() if value != getattr(type(self), name, None)}


@dataclass(frozen=True)
class _Sized(Damage):
    size: float
    rate: float

    def __post_init__(self) -> None:
        valid = isinstance(self.size, Real) and 0 <= self.size < np.inf
        require(valid, f"size must be a number of deviations, 0 or more, not {self.size!r}.")
        _require_rate(self.rate)


@dataclass(frozen=True)
class CellOutliers(_Sized):
    """Each cell is misrecorded with probability `rate`, by `size` deviations.

    The error has a random sign or, with `direction="outward"`, leads away from the mean.
    """

    direction: Direction = "random"
    kind = "cells"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(self.direction, "direction", ("outward", "random"))

    def record(self, series: Floats, unit: Floats, rng: np.random.Generator) -> Floats:
        return series + self.size * unit * self._pattern(series, rng)

    def _pattern(self, series: Floats, rng: np.random.Generator) -> Floats:
        """1 or -1 in the cells that are struck, and 0 elsewhere."""
        return (rng.random(series.shape) < self.rate) * self._signs(series, rng)

    def _signs(self, series: Floats, rng: np.random.Generator) -> Floats:
        return np.where(series < 0, -1.0, 1.0) if self.direction == "outward" else _coins(series, rng)


@dataclass(frozen=True)
class RowOutliers(CellOutliers):
    """With probability `rate`, a whole row gets size·sign(y) added, as in Kim and Baek (2022)."""

    direction: Direction = "outward"
    kind = "rows"

    def _pattern(self, series: Floats, rng: np.random.Generator) -> Floats:
        return (rng.random((len(series), 1)) < self.rate) * self._signs(series, rng)


@dataclass(frozen=True)
class RunOutliers(CellOutliers):
    """Runs of `length` cells in one series share one error. They cover a share `rate` of all cells."""

    length: int = 5
    kind = "runs"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count(self.length, "length")

    def _pattern(self, series: Floats, rng: np.random.Generator) -> Floats:
        covered, start = _runs(series, self.rate, self.length, rng)
        return covered * np.take_along_axis(self._signs(series, rng), start, axis=0)


@dataclass(frozen=True)
class MissingCells(Damage):
    """A share `rate` of the cells is NaN, in gaps of `length` rows."""

    rate: float
    length: int = 1
    kind = "missing"

    def __post_init__(self) -> None:
        _require_rate(self.rate)
        require_count(self.length, "length")

    def record(self, series: Floats, unit: Floats, rng: np.random.Generator) -> Floats:
        return np.where(_runs(series, self.rate, self.length, rng)[0], np.nan, series)


@dataclass(frozen=True)
class Shocks(_Sized):
    """With probability `rate`, ±`size` is added to a row of the noise, or to a cell. These are no errors."""

    whole_rows: bool = True
    kind = "shocks"

    def drive(self, noise: Floats, rng: np.random.Generator) -> Floats:
        struck = rng.random((len(noise), 1) if self.whole_rows else noise.shape) < self.rate
        return noise + self.size * struck * _coins(noise, rng)


@dataclass(frozen=True)
class HeavyTails(Damage):
    """Student-t noise, of unit variance where df > 2. With `whole_rows` it is the multivariate t."""

    df: float
    whole_rows: bool = False
    kind = "heavy tails"

    def __post_init__(self) -> None:
        require(isinstance(self.df, Real) and 0 < self.df < np.inf, f"df must be positive, not {self.df!r}.")

    def drive(self, noise: Floats, rng: np.random.Generator) -> Floats:
        mixing = rng.chisquare(self.df, (len(noise), 1) if self.whole_rows else noise.shape)
        return noise * np.sqrt((self.df - 2 if self.df > 2 else self.df) / mixing)


@dataclass(frozen=True)
class Garch(Damage):
    """GARCH(1, 1) noise of unit variance: h_t = 1 - arch - garch + arch·z_(t-1)² + garch·h_(t-1)."""

    arch: float = 0.1
    garch: float = 0.85
    kind = "garch"

    def __post_init__(self) -> None:
        valid = self.arch >= 0 and self.garch >= 0 and self.arch + self.garch < 1
        require(valid, "arch and garch must not be negative, and their sum must be below 1.")

    def drive(self, noise: Floats, rng: np.random.Generator) -> Floats:
        clustered = noise.copy()
        _cluster(clustered, float(self.arch), float(self.garch))
        return clustered


def as_damages(damage: Any) -> tuple[Damage, ...]:
    """None, one Damage or several, as a tuple."""
    listed = () if damage is None else tuple(damage) if isinstance(damage, list | tuple) else (damage,)
    for each in listed:
        require(isinstance(each, Damage), f"damage must be a Damage, such as RowOutliers(5, 0.02): {each!r}.")
    return listed


def damage_labels(damages: tuple[Damage, ...]) -> dict[str, Any]:
    """The kinds of damage and their settings. A setting whose name is taken gets its kind as a prefix."""
    kinds = [each.kind or type(each).__name__ for each in damages]
    labels: dict[str, Any] = {"damage": " + ".join(kinds) or "none"}
    for kind, each in zip(kinds, damages, strict=True):
        labels |= {f"{kind} {name}" if name in labels else name: value for name, value in each.labels.items()}
    return labels


def misrecord(series: Floats, unit: Floats, damages: tuple[Damage, ...], rng: np.random.Generator) -> Floats:
    """The series as it is recorded under each damage in turn."""
    recorded = series.copy()
    for damage in damages:
        recorded = damage.record(recorded, unit, rng)
    return recorded


def _require_rate(rate: float) -> None:
    require(isinstance(rate, Real) and 0 <= rate <= 1, f"rate must be a share from 0 to 1, not {rate!r}.")


def _coins(like: Floats, rng: np.random.Generator) -> Floats:
    return np.where(rng.random(like.shape) < 0.5, -1.0, 1.0)


def _runs(like: Floats, rate: float, length: int, rng: np.random.Generator) -> tuple[Mask, np.ndarray]:
    """Which cells lie in a run, and the row at which each cell's run began."""
    row = np.arange(len(like))[:, None]
    begins = rng.random(like.shape) < 1 - (1 - rate) ** (1 / length)  # allows for runs that overlap
    start = np.maximum.accumulate(np.where(begins, row, -length), axis=0)
    return row - start < length, np.maximum(start, 0)


@kernel
def _cluster(noise: Floats, arch: float, garch: float) -> None:
    for column in range(noise.shape[1]):
        variance = 1.0
        for t in range(len(noise)):
            noise[t, column] *= variance**0.5
            variance = 1 - arch - garch + arch * noise[t, column] ** 2 + garch * variance
