"""A CVXPY expression as plain text and as LaTeX, so that a user's term prints like a built-in one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.problems.printing.typesetting import latex_text


class Binding(IntEnum):
    """How tightly a formula holds together, which decides where brackets go."""

    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Math(NamedTuple):
    """One formula in both notations."""

    text: str
    latex: str
    binding: Binding = Binding.ATOM

    def within(self, binding: Binding) -> Math:
        """With brackets, unless it binds at least this tightly."""
        return self if self.binding >= binding else Math(f"({self.text})", rf"\left({self.latex}\right)")


def number(value: float) -> Math:
    digits, _, exponent = f"{float(value):g}".partition("e")
    latex = rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits.replace("inf", r"\infty")
    binding = Binding.SUM if value < 0 else Binding.PRODUCT if exponent else Binding.ATOM
    return Math(f"{float(value):g}", latex, binding)


def fill(text: str, latex: str, *parts: Math, binding: Binding = Binding.ATOM) -> Math:
    """Put the parts in place of each %s in the two templates."""
    return Math(text % tuple(p.text for p in parts), latex % tuple(p.latex for p in parts), binding)


def joined(parts: list[Math], text: str, latex: str, binding: Binding = Binding.ATOM) -> Math:
    return Math(text.join(p.text for p in parts), latex.join(p.latex for p in parts), binding)


class Notation:
    """Writes expressions. Arrays in `named` keep their names; others become C1, C2, ... in `constants`."""

    def __init__(self, named: Mapping[str, Floats]) -> None:
        self.named = named
        self.constants: list[Any] = []
        self.unnamed: list[int] = []

    def term(self, build: Callable[[Any], Any], argument: Any) -> Math:
        """A loss or a penalty, which is least over its own variables."""
        expression = build(argument)
        own = [self(each) for each in expression.variables() if each is not argument]
        formula = self(expression)
        return (
            fill("least over %s of %s", r"\min_{%s} %s", joined(own, ", ", ", "), formula) if own else formula
        )

    def __call__(self, node: Any) -> Math:
        kind = _kind(node)
        if kind == "Constant":
            return self._constant(node.value.toarray() if hasattr(node.value, "toarray") else node.value)
        if kind == "Variable" and node.name() == f"var{node.id}":
            self.unnamed += [node.id] * (node.id not in self.unnamed)
            position = self.unnamed.index(node.id) + 1
            return Math(f"z{position}", f"z_{{{position}}}")
        if kind in ("Variable", "Parameter"):
            return _symbol(node.name())
        parts = [self(argument) for argument in node.args]
        if kind in _WRAPPERS:
            return fill(*_WRAPPERS[kind], *parts)
        return _RULES.get(kind, _function)(node, parts)

    def _constant(self, value: Any) -> Math:
        value = np.asarray(value)
        for name, array in self.named.items():
            if value.ndim and np.array_equal(value, array):
                return _symbol(name)
        if np.all(value == value.flat[0]) and (value.ndim == 0 or value.flat[0] == 0):
            return number(value.flat[0])
        if not any(np.array_equal(value, known) for known in self.constants):
            self.constants.append(value)
        position = [np.array_equal(value, known) for known in self.constants].index(True) + 1
        return Math(f"C{position}", f"C_{{{position}}}")


def _kind(node: Any) -> str:
    return type(node).__name__.removesuffix("Approx").removesuffix("Atom")


def _symbol(name: str) -> Math:
    return Math(name, name if len(name) == 1 and name.isalpha() else rf"\text{{{latex_text(name)}}}")


def _function(node: Any, parts: list[Math], name: str | None = None) -> Math:
    name = name or _kind(node)
    if hasattr(node, "k"):  # as in sum_largest
        parts = [*parts, number(node.k)]
    inside = joined(parts, ", ", ", ")
    call = Math(f"{name}({inside.text})", rf"\operatorname{{{latex_text(name)}}}\left({inside.latex}\right)")
    return _along_axis(node, call)


def _along_axis(node: Any, formula: Math) -> Math:
    axis = getattr(node, "axis", None)
    if axis is None or node.args[0].ndim < 2:
        return formula
    line = "column" if axis in (0, -2) else "row"
    return fill(f"%s of each {line}", rf"%s \text{{ of each {line}}}", formula, binding=Binding.SUM)


def _addition(node: Any, parts: list[Math]) -> Math:
    first, *rest = [part for part in parts if part.text != "0"] or parts[:1]
    for part in rest:
        sign = "" if part.text.startswith("-") else "+"
        first = Math(
            f"{first.text} {sign or '-'} {part.text.removeprefix('-')}",
            f"{first.latex} {sign} {part.latex}",
            Binding.SUM,
        )
    return first


def _product(node: Any, parts: list[Math]) -> Math:
    factors = [part.within(Binding.PRODUCT) for part in parts]
    if type(node).__name__ == "MulExpression":
        return joined(factors, " @ ", r"\,", Binding.PRODUCT)
    scalar = any(each.size == 1 or type(each).__name__ == "Promote" for each in node.args)
    return joined(factors, " * ", r" \cdot " if scalar else r" \odot ", Binding.PRODUCT)


def _quotient(node: Any, parts: list[Math]) -> Math:
    top, bottom = parts
    text = f"{top.within(Binding.PRODUCT).text} / {bottom.within(Binding.POWER).text}"
    return Math(text, rf"\frac{{{top.latex}}}{{{bottom.latex}}}", Binding.PRODUCT)


def _power(node: Any, parts: list[Math]) -> Math:
    exponent = number(getattr(node.p, "value", node.p))
    return fill("%s^%s", "{%s}^{%s}", parts[0].within(Binding.ATOM), exponent, binding=Binding.POWER)


def _huber(node: Any, parts: list[Math]) -> Math:
    return _function(node, [*parts, number(node.M.value)], "huber")


def _norm(node: Any, parts: list[Math]) -> Math:
    return _along_axis(node, fill("||%s||_%s", r"\left\lVert %s\right\rVert_{%s}", parts[0], _order(node)))


def _order(node: Any) -> Math:
    orders = {"norm1": number(1), "norm_inf": number(np.inf), "normNuc": Math("*", "*")}
    return orders.get(type(node).__name__) or number(getattr(node, "original_p", node.p))


def _sum_of_squares(node: Any, parts: list[Math]) -> Math:
    squares = _along_axis(
        node, fill("||%s||_2^2", r"\left\lVert %s\right\rVert_2^2", parts[0], binding=Binding.POWER)
    )
    return squares if parts[1].text == "1" else _quotient(node, [squares, parts[1]])


def _entries(node: Any, parts: list[Math]) -> Math:
    def written(key: Any, length: int) -> str:
        if not isinstance(key, slice):
            return str(key) if isinstance(key, int) else "chosen"
        start, stop, step = key.start or 0, key.stop, key.step or 1
        if step == 1 and stop == start + 1 and length > 1:
            return str(start)
        return f"{start or ''}:{'' if stop in (None, length) else stop}" + (f":{step}" if step != 1 else "")

    keys = node.key if isinstance(node.key, tuple) else (node.key,)
    where = ", ".join(map(written, keys, node.args[0].shape))
    return fill(f"%s[{where}]", rf"%s[\text{{{where}}}]", parts[0].within(Binding.ATOM))


def _unchanged(node: Any, parts: list[Math]) -> Math:
    return parts[0]


def _relation(text: str, latex: str) -> Callable[[Any, list[Math]], Math]:
    return lambda node, parts: joined(parts, text, latex, Binding.SUM)


_WRAPPERS = {
    "abs": ("|%s|", r"\left\lvert %s\right\rvert"),
    "exp": ("exp(%s)", r"\exp\left(%s\right)"),
    "log": ("log(%s)", r"\log\left(%s\right)"),
    "logistic": ("log(1 + exp(%s))", r"\log\left(1 + e^{%s}\right)"),
    "transpose": ("transpose(%s)", r"\left(%s\right)^\top"),
}
_RULES: dict[str, Callable[[Any, list[Math]], Math]] = {
    "AddExpression": _addition,
    "NegExpression": lambda node, parts: fill(
        "-%s", "-%s", parts[0].within(Binding.PRODUCT), binding=Binding.SUM
    ),
    "DivExpression": _quotient,
    "Sum": lambda node, parts: _function(node, parts, "sum"),
    "maximum": lambda node, parts: _function(node, parts, "max"),
    "minimum": lambda node, parts: _function(node, parts, "min"),
    "quad_over_lin": _sum_of_squares,
    "indicator": lambda node, parts: fill(
        "(0 if %s, else infinity)", r"\iota\left(%s\right)", joined(parts, " and ", r",\; ")
    ),
    "Equality": _relation(" = ", " = "),
    "Inequality": _relation(" <= ", r" \le "),
    **dict.fromkeys(("multiply", "MulExpression"), _product),
    **dict.fromkeys(("huber", "Huber"), _huber),
    **dict.fromkeys(("power", "Power"), _power),
    **dict.fromkeys(("Pnorm", "norm1", "norm_inf", "normNuc"), _norm),
    **dict.fromkeys(("index", "special_index"), _entries),
    **dict.fromkeys(("Promote", "broadcast_to"), _unchanged),
    "reshape": lambda node, parts: _function(node, parts, "vec" if node.ndim == 1 else "reshape"),
}
