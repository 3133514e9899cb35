"""Choosing an estimator, its loss and its penalty by name."""

import inspect
import operator
import re
from dataclasses import asdict, dataclass
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from robust_svar._base.user_code import call_with, user_objects
from robust_svar.cli.options import number_or_text, panel_option, split_names
from robust_svar.cli.rules import RULES, read_rules
from robust_svar.errors import require, require_choice

VARS = {
    "sparse": "SparseVAR",
    "al": "AL",
    "lal": "LAL",
    "hal": "HAL",
    "paper": "PaperVAR",
    "lasso": "LassoVAR",
    "ols": "OLSVAR",
}
FORECASTERS = ("blend", "nlinear", "dlinear", "rlinear", "linear", "film", "repeat")

# name: the class, and the parameter that a value after a colon sets
LOSSES = {
    "squared": ("Squared", None),
    "absolute": ("Absolute", None),
    "huber": ("Huber", "M"),
    "row-huber": ("RowHuber", "M"),
    "quantile": ("Quantile", "tau"),
    "norm": ("Norm", None),
    "cvar": ("CVaR", "level"),
    "tukey": ("Tukey", "c"),
    "student-t": ("StudentT", "df"),
    "trimmed": ("Trimmed", "share"),
}
PENALTIES = {
    "l1": ("L1", None),
    "ridge": ("Ridge", None),
    "elastic-net": ("ElasticNet", "l1_ratio"),
    "lag-group": ("LagGroup", "l1_ratio"),
    "own-other": ("OwnOther", "l1_ratio"),
    "series-group": ("SeriesGroup", "l1_ratio"),
    "exogenous-group": ("ExogenousGroup", "l1_ratio"),
    "hlag": ("HLag", "form"),
    "lag-weighted": ("LagWeighted", "power"),
    "nuclear": ("Nuclear", None),
    "low-rank-plus-sparse": ("LowRankPlusSparse", "sparse_cost"),
    "slope": ("SLOPE", "fdr"),
    "fused-lags": ("FusedLags", "l1_ratio"),
    "cointegration": ("Cointegration", None),
    "shrinkage": ("Shrinkage", None),
    "scad": ("SCAD", "a"),
    "mcp": ("MCP", "a"),
}

_option = partial(panel_option, "The model")


@dataclass(frozen=True)
class ModelOptions:
    """An estimator and its parameters. One that is left out keeps that estimator's default."""

    estimator: Annotated[
        str | None,
        _option(f"{', '.join(VARS)}; or {', '.join(FORECASTERS)}. By default, sparse.", "NAME"),
    ] = None
    lags: Annotated[str | None, _option("The order of the VAR. By default it is chosen for you.", "N")] = None
    max_lags: Annotated[int | None, _option("A limit on that choice.", "N")] = None
    loss: Annotated[
        str | None, _option(f"{', '.join(LOSSES)}; a value as in huber:2; your own as mine.py:Name.", "NAME")
    ] = None
    penalty: Annotated[
        str | None, _option(f"{', '.join(PENALTIES)}; mine.py:Name; or a sum with +.", "NAME")
    ] = None
    lam: Annotated[
        str | None, _option("The penalty's weight, or a rule: auto, sparse, min, 1se, bic.", "X")
    ] = None
    whitener: Annotated[
        str | None, _option("full, diagonal, robust, or graphical-lasso[:alpha].", "NAME")
    ] = None
    clean: Annotated[bool | None, _option("Repair errors and gaps.", None, "--clean/--no-clean")] = None
    missing: Annotated[str | None, _option("Codes for no reading, as in -200,9999 or heat=-200.", "LIST")] = (
        None
    )
    bounds: Annotated[
        str | None, _option("What is possible, as in 0:100 or solar=0:,damp=0:100.", "LIST")
    ] = None
    keep: Annotated[
        str | None, _option("Times never to rewrite, as in 2020-03..2020-12,2008-10.", "LIST")
    ] = None
    repair: Annotated[
        str | None, _option("What to rewrite: errors (the default), or spikes too.", "WHAT")
    ] = None
    intercept: Annotated[bool | None, _option("Fit one.", None, "--intercept/--no-intercept")] = None
    exog_lags: Annotated[int | None, _option("Lags of the exogenous columns.", "N")] = None
    lookback: Annotated[int | None, _option("The rows that a long-horizon forecaster reads.", "N")] = None
    horizon: Annotated[int | None, _option("The rows that it forecasts at once.", "N")] = None
    solver: Annotated[str | None, _option("numba, or a CVXPY solver such as ECOS.", "NAME")] = None

    @property
    def given(self) -> dict[str, Any]:
        """The options that the user set."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def is_var(self) -> bool:
        return (self.estimator or "").lower() not in FORECASTERS

    @property
    def takes(self) -> set[str]:
        """The arguments of the chosen estimator."""
        names = set(inspect.signature(self._kind()).parameters)
        return names | set(RULES) if "clean" in names else names

    def _kind(self) -> Any:
        name = (self.estimator or "sparse").lower()
        require_choice(name, "--estimator", (*VARS, *FORECASTERS))
        if self.is_var:
            return getattr(import_module("robust_svar.var"), VARS[name])
        return import_module("robust_svar.forecasters").MODELS[name]

    def build(self, **defaults: Any) -> Any:
        """The unfitted estimator. Those of `defaults` that it takes apply where the user is silent."""
        options, kind, takes = self.given, self._kind(), self.takes
        name = options.pop("estimator", "sparse").lower()
        if rules := {option: options.pop(option) for option in RULES if option in options}:
            require(self.clean is not False, f"--{next(iter(rules))} needs cleaning, so drop --no-clean.")
            options["clean"] = read_rules(**rules)
        for option in options:
            require(option in takes, f"--{option.replace('_', '-')} does not apply to --estimator {name}.")
        readers = {
            "lags": number_or_text,
            "lam": number_or_text,
            "loss": read_loss,
            "penalty": read_penalty,
            "whitener": read_whitener,
        }
        options |= {option: read(options[option]) for option, read in readers.items() if option in options}
        return kind(**{option: value for option, value in defaults.items() if option in takes} | options)


def read_loss(text: str) -> Any:
    """The loss that text such as `huber` or `quantile:0.9` names."""
    return _term(text, LOSSES, "--loss")


def read_penalty(text: str) -> Any:
    """The penalty that text such as `hlag:elementwise` or `l1+lag-group` names."""
    return reduce(operator.add, [_term(part, PENALTIES, "--penalty") for part in text.split("+")])


def read_whitener(text: str) -> Any:
    from robust_svar.drivers import GraphicalLasso

    name, _, alpha = text.strip().lower().partition(":")
    require_choice(name, "--whitener", ("full", "diagonal", "robust", "graphical-lasso"))
    return GraphicalLasso(number_or_text(alpha) if alpha else None) if name == "graphical-lasso" else name


def users_object(text: str, calls_functions: bool = True) -> Any:
    """What `mine.py:Name` or `mine.py:Name:2,power=3` gives, or None if the text names no file."""
    found = re.fullmatch(r"(.+\.py):([^:]+)(?::(.+))?", text.strip())
    if found is None:
        return None
    file, name, settings = found.groups()
    defined = user_objects(Path(file).expanduser())
    require(name in defined, f"{file} does not define {name}.")
    builds = isinstance(defined[name], type) or (calls_functions and inspect.isfunction(defined[name]))
    if not settings and not builds:
        return defined[name]
    pairs = [each.rpartition("=") for each in split_names(settings)]
    arguments = [number_or_text(value) for key, _, value in pairs if not key]
    return call_with(
        defined[name], name, *arguments, **{key: number_or_text(value) for key, _, value in pairs if key}
    )


def _term(text: str, known: dict[str, tuple[str, str | None]], flag: str) -> Any:
    if (term := users_object(text)) is not None:
        kind = getattr(import_module("robust_svar.problems"), "Loss" if known is LOSSES else "Penalty")
        require(isinstance(term, kind), f"{flag} needs a subclass of {kind.__name__}, and {text} is not one.")
        return term
    name, _, value = text.strip().lower().partition(":")
    require_choice(name, flag, tuple(known))
    kind, parameter = known[name]
    require(parameter or not value, f"{flag} {name} takes no value.")
    arguments = {parameter: number_or_text(value)} if parameter and value else {}
    return getattr(import_module("robust_svar.problems"), kind)(**arguments)
