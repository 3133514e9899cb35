"""The options that make a `Cleaning`."""

from typing import Any

from robust_svar.errors import InputError, require

RULES = ("missing", "bounds", "keep", "repair")


def read_rules(missing: str = "", bounds: str = "", keep: str = "", repair: str = "errors") -> Any:
    """Each option is a list with commas. An item of the first two may start with a series' name and `=`."""
    from robust_svar.cleaning import Cleaning

    codes = {
        name: [_number(text, "--missing") for text in texts] for name, texts in _named(missing, "--missing")
    }
    limits = {name: _range(texts) for name, texts in _named(bounds, "--bounds")}
    spans = [
        tuple(end.strip() or None for end in item.split("..")) if ".." in item else item
        for item in _items(keep)
    ]
    return Cleaning(codes.get("", codes or ()), limits.get("", limits or None), spans, repair)  # type: ignore[arg-type]


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _named(text: str, option: str) -> list[tuple[str, list[str]]]:
    """Each series' items. Those for all series have the empty name."""
    found: dict[str, list[str]] = {}
    for item in _items(text):
        name, _, value = item.rpartition("=")
        found.setdefault(name.strip(), []).append(value)
    require("" not in found or len(found) == 1, f"{option} must name a series in every item, or in none.")
    return list(found.items())


def _range(texts: list[str]) -> tuple[float | None, ...]:
    require(
        len(texts) == 1 and texts[0].count(":") == 1,
        f"--bounds takes one LOW:HIGH for a series, such as 0:100 or 0:, not {','.join(texts)!r}.",
    )
    return tuple(_number(side, "--bounds") if side.strip() else None for side in texts[0].split(":"))


def _number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(f"{option} takes numbers, not {text!r}.") from error
