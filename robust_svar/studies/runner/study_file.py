"""A study described in a TOML file."""

import difflib
import os
import tomllib
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

from robust_svar._base.user_code import call_with, user_objects
from robust_svar.errors import InputError, require
from robust_svar.studies.runner.study import Study

_KEYS = ("title", "replications", "seed", "metrics", "scenarios", "estimators")
_PACKAGES = (
    "robust_svar.studies",
    "robust_svar.problems",
    "robust_svar.drivers",
    "robust_svar.datasets",
    "robust_svar",
)
_ONE_VALUE = ("coef", "sigma", "columns", "time")  # a list here holds no alternatives
# Options of estimators and terms that take a list. Alternatives for them are a list of lists.
_LISTS = (
    "lam",
    "exog_lags",
    "constraints",
    "shrink_to",
    "missing",
    "order",
    "seasonal_order",
    "source",
    "target",
    "lag",
)
_NESTED_LISTS = ("members", "keep", "matrix")  # these take lists of lists, and have no alternatives
_OBJECTS = ("loss", "penalty", "process", "damage", "series", "exog")  # text under these names an object


def read_study(path: str | os.PathLike[str]) -> Study:
    """The Study that a TOML file describes.

    A table with the key `use` calls what it names with the other keys. A name is one of this package's, or
    "file.py:name", which runs that file. Lists hold alternatives, and all are crossed.
    """
    file = Path(path).expanduser()
    try:
        settings = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    for key in settings:
        require(key in _KEYS, f"{path} has the unknown key {key!r}. The keys are {', '.join(_KEYS)}.")
    scenarios, estimators = settings.pop("scenarios", None), settings.pop("estimators", None)
    require(isinstance(scenarios, list), f"{path} needs at least one [[scenarios]] table.")
    require(isinstance(estimators, dict), f"{path} needs an [estimators] table, with a line for each.")
    builder = _Builder(file.parent)
    if "metrics" in settings:
        require(isinstance(settings["metrics"], list), 'metrics must be a list, such as ["rmse", "me"].')
        settings["metrics"] = [
            builder.named(name) if ":" in str(name) else name for name in settings["metrics"]
        ]
    described = (
        choice
        for each in scenarios
        for choice in _alternatives({"use": "VARScenario"} | each if isinstance(each, dict) else each)
    )
    return Study(
        [builder.build(each, is_name=True) for each in described],
        {
            name + (f" ({', '.join(picks)})" if picks else ""): builder.build(choice, is_name=True)
            for name, each in estimators.items()
            for choice, picks in _variants(_with_default_use(each, name))
        },
        **settings,
    )


def _with_default_use(estimator: Any, name: str) -> Any:
    return {"use": name} | estimator if isinstance(estimator, dict) else estimator


def _variants(value: Any, key: str = "") -> list[tuple[Any, list[str]]]:
    """Each estimator that a description stands for, with the picks that tell it from the others."""
    if isinstance(value, dict) and "use" in value:
        return [
            (
                dict(zip(value, [each for each, _ in picked], strict=True)),
                [p for _, picks in picked for p in picks],
            )
            for picked in product(*(_variants(item, name) for name, item in value.items()))
        ]
    if not isinstance(value, list) or not _holds_alternatives(key, value):
        return [(value, [])]
    return [
        (choice, [f"{key}={_shown(item)}", *picks])
        for item in value
        for choice, picks in (_variants(item) if isinstance(item, dict) else [(item, [])])
    ]


def _holds_alternatives(key: str, items: list[Any]) -> bool:
    if key in _LISTS:
        is_rule = key == "lam" and any(isinstance(item, str) for item in items)
        return bool(items) and (is_rule or all(isinstance(item, list) for item in items))
    return bool(items) and key not in (*_ONE_VALUE, *_NESTED_LISTS)


def _shown(item: Any) -> str:
    if isinstance(item, dict) and "use" in item:
        fixed = [
            f"{key}={_shown(each)}"
            for key, each in item.items()
            if key != "use" and len(_variants(each, key)) == 1
        ]
        return str(item["use"]) + (f"({', '.join(fixed)})" if fixed else "")
    return f"[{', '.join(map(_shown, item))}]" if isinstance(item, list) else str(item)


def _alternatives(value: Any) -> list[Any]:
    """Every way to pick one item of each list. A list inside a list is one item, such as two damages."""
    if isinstance(value, list):
        return [
            one
            for item in value
            for one in (_combined(item) if isinstance(item, list) else _alternatives(item))
        ]
    if isinstance(value, dict):
        choices = [[item] if key in _ONE_VALUE else _alternatives(item) for key, item in value.items()]
        return [dict(zip(value, picked, strict=True)) for picked in product(*choices)]
    return [value]


def _combined(parts: list[Any]) -> list[Any]:
    return [list(picked) for picked in product(*map(_alternatives, parts))]


class _Builder:
    """Turns descriptions into objects. Paths start from the folder of the TOML file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[str, dict[str, Any]] = {}

    def build(self, value: Any, is_name: bool = False) -> Any:
        if isinstance(value, list):
            return [self.build(item, is_name) for item in value]
        if isinstance(value, str) and is_name:
            return None if value == "none" else self.named(value)
        if not isinstance(value, dict) or "use" not in value:
            return value
        options = {key: self.build(item, key in _OBJECTS) for key, item in value.items() if key != "use"}
        if "source" in options:
            options["source"] = self.folder / Path(str(options["source"])).expanduser()
        return self._call(str(value["use"]), options)

    def named(self, name: str) -> Any:
        """What a bare name stands for: a user's function itself, or anything else called with no options."""
        found = self._find(name)
        return found if ":" in name and not isinstance(found, type) else self._call(name, {})

    def _call(self, name: str, options: dict[str, Any]) -> Any:
        return call_with(self._find(name), name, **options)

    def _find(self, name: str) -> Any:
        file, colon, attribute = name.rpartition(":")
        if colon:
            if file not in self.files:
                self.files[file] = user_objects(self.folder / file)
            require(attribute in self.files[file], f"{file} does not define {attribute}.")
            return self.files[file][attribute]
        homes = {each: package for package in map(import_module, _PACKAGES) for each in package.__all__}
        if name not in homes:
            close = "".join(f" Did you mean {each}?" for each in difflib.get_close_matches(name, homes, 1))
            raise InputError(f'The package has nothing called {name!r}.{close} Name yours as "file.py:name".')
        return getattr(homes[name], name)
