"""A `Problem` written out, as plain text and as LaTeX."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from robust_svar.problems.penalties.base import Penalty, Sum
from robust_svar.problems.penalties.groups import GroupPenalty
from robust_svar.problems.penalties.lags import HLag
from robust_svar.problems.printing.built_in import LOSS_FORMULAS, PENALTY_FORMULAS, SETTINGS
from robust_svar.problems.printing.notation import Binding, Math, Notation, fill, joined, number
from robust_svar.problems.printing.typesetting import latex_text
from robust_svar.problems.specification import Specification


def as_text(problem: Specification) -> str:
    """The objective, its terms and its constraints, in ASCII."""
    return "\n".join(f"{heading:<12}{formula.text}" for heading, formula in _lines(problem))


def as_latex(problem: Specification) -> str:
    """The same as an `aligned` environment, for use in display mathematics."""
    rows = [rf"&\text{{{heading}}} && {formula.latex}" for heading, formula in _lines(problem)]
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


def _lines(problem: Specification) -> list[tuple[str, Math]]:
    notation = Notation({"w": problem.weights})
    definitions = [_residuals(problem), _loss(problem, notation)]
    if problem.penalised:
        definitions.append(
            fill("penalty(b) = %s", r"P(b) = %s", _penalty(problem.penalty, problem, notation))
        )
    constraints = _constraints(problem, notation)
    (m, k), n = problem.shape, len(problem.X)
    sizes = {"X": (n, m), "Y": (n, k), "B": (m, k)}
    sizes |= {f"C{position}": array.shape for position, array in enumerate(notation.constants, start=1)}
    facts = [", ".join(f"{name} is {' by '.join(map(str, shape))}" for name, shape in sizes.items())]
    if problem.penalised:
        block = f"the first {problem.penalised} rows of B" if problem.unpenalised else "B"
        facts.insert(0, f"b is {block}, and its weights w are {_spread(problem.weights)}")
    sections = {
        "minimise": [_objective(problem)],
        "subject to": constraints,
        "where": definitions + [_words(fact) for fact in facts],
    }
    if not problem.is_convex:
        sections["note"] = [_words("it is not convex: a run of convex problems finds a local minimum")]
    return [("" if at else name, line) for name, lines in sections.items() for at, line in enumerate(lines)]


def _words(text: str) -> Math:
    return Math(text, rf"\text{{{latex_text(text)}}}")


def _spread(weights: np.ndarray) -> str:
    low, high = weights.min(), weights.max()
    return f"all {low:.3g}" if low == high else f"from {low:.3g} to {high:.3g}"


def _objective(problem: Specification) -> Math:
    has_rows, has_cells = problem.row_weights is not None, problem.cell_weights is not None
    row = Math("v[t] * " * has_rows, r"v_t\," * has_rows)
    if problem.loss.acts_on == "cells":
        cell = Math("c[t, i] * " * has_cells, r"c_{ti}\," * has_cells)
        fit = fill("sum over t, i of %s%sloss(R[t, i])", r"\sum_{t,i} %s%s\ell(R_{ti})", row, cell)
    elif problem.loss.acts_on == "rows":
        cell = Math("sqrt(c[t, :]) * " * has_cells, r"\sqrt{c_{t\cdot}} \odot " * has_cells)
        fit = fill("sum over t of %sloss(%sR[t, :])", r"\sum_t %s\ell(%sR_{t\cdot})", row, cell)
    else:
        names = "v" * has_rows + "c" * has_cells
        roots = Math("".join(f"sqrt({n}) * " for n in names), "".join(rf"\sqrt{{{n}}} \odot " for n in names))
        fit = fill("loss(%sR)", r"\ell(%sR)", roots)
    return fill("%s  +  lam * penalty(b)", r"%s + \lambda\, P(b)", fit) if problem.penalised else fit


def _residuals(problem: Specification) -> Math:
    plain = "R = Y - X B" if problem.whitener is None else "R = (Y - X B) W"
    named = {"row weights v": problem.row_weights, "cell weights c": problem.cell_weights}
    weights = _words("".join(f", and {name} are {_spread(w)}" for name, w in named.items() if w is not None))
    return Math(plain + weights.text, plain + weights.latex * bool(weights.text))


def _loss(problem: Specification, notation: Notation) -> Math:
    loss = problem.loss
    if type(loss) in LOSS_FORMULAS:
        formula = Math(*LOSS_FORMULAS[type(loss)])
    else:
        import cvxpy as cp

        formula = notation.term(loss.expression, cp.Variable(problem.Y.shape, name="r"))
        if loss.acts_on == "rows":  # the expression takes all rows, and the formula is for one
            text = formula.text.replace(" of each row", "")
            formula = Math(text, formula.latex.replace(r" \text{ of each row}", ""))
    return fill("loss(r) = %s", r"\ell(r) = %s", _with_settings(formula, loss))


def _penalty(penalty: Penalty, problem: Specification, notation: Notation) -> Math:
    if type(penalty) is Sum:
        terms = []
        for factor, part in penalty.parts:
            term = fill("(%s)", r"\left(%s\right)", _penalty(part, problem, notation))
            terms.append(term if factor == 1 else fill("%s * %s", "%s %s", number(factor), term))
        return joined(terms, " + ", " + ", Binding.SUM)
    key = penalty.form if type(penalty) is HLag else type(penalty)
    if key not in PENALTY_FORMULAS:
        import cvxpy as cp

        b = cp.Variable(problem.weights.shape, name="b")
        return notation.term(lambda at: penalty.expression(at, problem.weights), b)
    formula = Math(*PENALTY_FORMULAS[key])
    if isinstance(penalty, GroupPenalty) and penalty.l1_ratio:
        mixed = r"(1 - \alpha) \left(%s\right) + \alpha \sum w\,\lvert b\rvert"
        formula = fill("(1 - l1_ratio) * (%s) + l1_ratio * sum of w * |b|", mixed, formula)
    return _with_settings(formula, penalty)


def _with_settings(formula: Math, term: Any) -> Math:
    """Append the value of each of a built-in term's settings that its formula names."""
    for name, symbol in SETTINGS.items():
        if term.is_built_in and hasattr(term, name) and re.search(rf"\b{name}\b", formula.text):
            value = "auto" if getattr(term, name) is None else getattr(term, name)
            shown = _words(value) if isinstance(value, str) else number(value)
            formula = fill(f"%s, with {name} = %s", rf"%s,\quad {symbol} = %s", formula, shown)
    return formula


def _constraints(problem: Specification, notation: Notation) -> list[Math]:
    counts = {
        ("= 0", "= 0"): 0 if problem.support is None else np.sum(~problem.support),
        (">= 0", r"\ge 0"): 0 if problem.signs is None else np.sum(problem.signs > 0),
        ("<= 0", r"\le 0"): 0 if problem.signs is None else np.sum(problem.signs < 0),
    }
    lines = []
    for (text, latex), count in counts.items():
        if count:
            where = _words(f" for {count} {'entry' if count == 1 else 'entries'}")
            lines.append(fill(f"B[j, i] {text}%s", f"B_{{ji}} {latex}%s", where))
    if problem.constraints:
        import cvxpy as cp

        from robust_svar.problems.declaration import restrictions

        own = problem.replace(support=None, signs=None)
        lines += map(notation, restrictions(own, cp.Variable(problem.shape, name="B")))
    return lines
