"""A `Problem` written out, as plain text and as LaTeX."""

from __future__ import annotations

from typing import Any

import numpy as np

from robust_svar.problems.losses.huber import Huber, RowHuber
from robust_svar.problems.losses.standard import Absolute, Norm, Quantile, Squared
from robust_svar.problems.penalties.base import Penalty, Sum
from robust_svar.problems.penalties.concave import MCP, SCAD
from robust_svar.problems.penalties.entrywise import L1, ElasticNet, Ridge
from robust_svar.problems.penalties.groups import GroupLasso, GroupPenalty
from robust_svar.problems.penalties.lags import (
    ExogenousGroup,
    HLag,
    LagGroup,
    LagWeighted,
    OwnOther,
    SeriesGroup,
)
from robust_svar.problems.penalties.low_rank import Nuclear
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
    if type(loss) in _LOSSES:
        formula = Math(*_LOSSES[type(loss)])
    else:
        import cvxpy as cp

        formula = notation(loss.expression(cp.Variable(problem.Y.shape, name="r")))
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
    if key not in _PENALTIES:
        import cvxpy as cp

        return notation(penalty.expression(cp.Variable(problem.weights.shape, name="b"), problem.weights))
    formula = Math(*_PENALTIES[key])
    if isinstance(penalty, GroupPenalty) and penalty.l1_ratio:
        mixed = r"(1 - \alpha) \left(%s\right) + \alpha \sum w\,\lvert b\rvert"
        formula = fill("(1 - l1_ratio) * (%s) + l1_ratio * sum of w * |b|", mixed, formula)
    return _with_settings(formula, penalty)


def _with_settings(formula: Math, term: Any) -> Math:
    """Append the value of each of a built-in term's settings that its formula names."""
    for name, symbol in _SETTINGS.items():
        if term.is_built_in and hasattr(term, name) and name in formula.text:
            value = getattr(term, name)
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


def _huber(size: str, latex: str) -> tuple[str, str]:
    cases = rf"{latex}^2 & {latex} \le M \\ 2M{latex} - M^2 & {latex} > M"
    return (
        f"{size}^2 up to {size} = M, and 2 M {size} - M^2 beyond",
        rf"\begin{{cases}} {cases} \end{{cases}}",
    )


def _groups(over: str, latex_over: str, members: str, latex_members: str) -> tuple[str, str]:
    return (
        f"sum over {over} of w * ||{members}||",
        rf"\sum_{{{latex_over}}} w\,\lVert {latex_members}\rVert_2",
    )


def _reweighted(name: str) -> tuple[str, str]:
    words = f" at each step, with w lowered in turn by {name}'s slope"
    return f"sum of w * |b|{words}", rf"\sum w\,\lvert b\rvert \text{{{words}}}"


_SETTINGS = {"M": "M", "tau": r"\tau", "l1_ratio": r"\alpha", "power": r"\gamma"}
_LOSSES: dict[Any, tuple[str, str]] = {
    Squared: ("r^2", "r^2"),
    Absolute: ("|r|", r"\lvert r\rvert"),
    Quantile: ("max(tau * r, (tau - 1) * r)", r"\max(\tau r, (\tau - 1) r)"),
    Norm: ("sqrt(sum of r^2)", r"\lVert r\rVert_F"),
    Huber: _huber("|r|", r"\lvert r\rvert"),
    RowHuber: _huber("||r||", r"\lVert r\rVert"),
}
# A_l is the matrix of lag l, with one equation a row. Inside a sum over groups, w is the group's weight.
_PENALTIES: dict[Any, tuple[str, str]] = {
    L1: ("sum of w * |b|", r"\sum_{j,i} w_{ji}\,\lvert b_{ji}\rvert"),
    Ridge: ("sum of w * b^2", r"\sum_{j,i} w_{ji}\, b_{ji}^2"),
    ElasticNet: (
        "sum of w * (l1_ratio * |b| + (1 - l1_ratio) * b^2)",
        r"\sum_{j,i} w_{ji} \left(\alpha \lvert b_{ji}\rvert + (1 - \alpha)\, b_{ji}^2\right)",
    ),
    SCAD: _reweighted("SCAD"),
    MCP: _reweighted("MCP"),
    Nuclear: ("w * sum of the singular values of b", r"w\,\lVert b\rVert_*"),
    GroupLasso: _groups("groups g", "g", "b[g]", "b_g"),
    LagGroup: _groups("lags l", "l", "A_l", "A_l"),
    SeriesGroup: _groups("pairs i, j", "i,j", "A_1..p[i, j]", "A_{1:p}[i, j]"),
    ExogenousGroup: _groups("exogenous rows j", r"j \text{ exogenous}", "b[j, :]", r"b_{j\cdot}"),
    OwnOther: (
        "sum over lags l of w * sqrt(k) * ||diagonal of A_l|| + w * sqrt(k (k - 1)) * ||rest of A_l||",
        r"\sum_l \left(w \sqrt{k}\,\lVert A_l^{\text{own}}\rVert_2"
        r" + w \sqrt{k(k-1)}\,\lVert A_l^{\text{other}}\rVert_2\right)",
    ),
    LagWeighted: (
        "sum over lags l of l^power * sum of w * |A_l|",
        r"\sum_l l^\gamma \sum_{i,j} w\,\lvert A_l[i, j]\rvert",
    ),
    "componentwise": _groups("i and l", "i,l", "A_l..p[i, :]", "A_{l:p}[i, :]"),
    "elementwise": _groups("i, j and l", "i,j,l", "A_l..p[i, j]", "A_{l:p}[i, j]"),
    "own-other": (
        "sum over i and l of w * ||A_l..p[i, :]|| + w * ||A_l..p[i, :] without A_l[i, i]||",
        r"\sum_{i,l} \left(w\,\lVert A_{l:p}[i, :]\rVert_2"
        r" + w\,\lVert A_{l:p}[i, :] \setminus A_l[i, i]\rVert_2\right)",
    ),
}
