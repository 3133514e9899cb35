"""The formulas of the built-in terms, as plain text and as LaTeX."""

from typing import Any

from robust_svar.problems.losses.cvar import CVaR
from robust_svar.problems.losses.huber import Huber, RowHuber
from robust_svar.problems.losses.nonconvex import StudentT, Trimmed, Tukey
from robust_svar.problems.losses.standard import Absolute, Norm, Quantile, Squared
from robust_svar.problems.penalties.concave import MCP, SCAD
from robust_svar.problems.penalties.entrywise import L1, ElasticNet, Ridge
from robust_svar.problems.penalties.groups import GroupLasso
from robust_svar.problems.penalties.lags import ExogenousGroup, LagGroup, LagWeighted, OwnOther, SeriesGroup
from robust_svar.problems.penalties.low_rank import Cointegration, Nuclear
from robust_svar.problems.penalties.shrinkage import Shrinkage
from robust_svar.problems.penalties.split import LatentGroupLasso, LowRankPlusSparse
from robust_svar.problems.penalties.ties import SLOPE, FusedLags, QuadraticForm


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


SETTINGS = {
    "M": "M",
    "tau": r"\tau",
    "l1_ratio": r"\alpha",
    "power": r"\gamma",
    "c": "c",
    "df": r"\nu",
    "share": "h",
    "level": r"\alpha",
    "fdr": "q",
    "sparse_cost": r"\gamma",
}


LOSS_FORMULAS: dict[Any, tuple[str, str]] = {
    Squared: ("r^2", "r^2"),
    Absolute: ("|r|", r"\lvert r\rvert"),
    Quantile: ("max(tau * r, (tau - 1) * r)", r"\max(\tau r, (\tau - 1) r)"),
    Norm: ("sqrt(sum of r^2)", r"\lVert r\rVert_F"),
    Huber: _huber("|r|", r"\lvert r\rvert"),
    RowHuber: _huber("||r||", r"\lVert r\rVert"),
    CVaR: (
        "t + max(|r| - t, 0) / (1 - level), for the best threshold t of each series",
        r"t + \frac{(\lvert r\rvert - t)_+}{1 - \alpha} \text{ for the best } t \text{ of each series}",
    ),
    Tukey: (
        "c^2 / 3 * (1 - max(1 - r^2 / c^2, 0)^3)",
        r"\frac{c^2}{3} \left(1 - \left(1 - r^2 / c^2\right)_+^3\right)",
    ),
    StudentT: ("(df + 1) * log(1 + r^2 / df)", r"(\nu + 1) \log\left(1 + r^2 / \nu\right)"),
    Trimmed: (
        "r^2, or 0 for the largest share of each series' |r|",
        r"r^2 \text{, or 0 for the largest share } h \text{ of each series}",
    ),
}


# A_l is the matrix of lag l, with one equation a row. Inside a sum over groups, w is the group's weight.
PENALTY_FORMULAS: dict[Any, tuple[str, str]] = {
    L1: ("sum of w * |b|", r"\sum_{j,i} w_{ji}\,\lvert b_{ji}\rvert"),
    Ridge: ("sum of w * b^2", r"\sum_{j,i} w_{ji}\, b_{ji}^2"),
    ElasticNet: (
        "sum of w * (l1_ratio * |b| + (1 - l1_ratio) * b^2)",
        r"\sum_{j,i} w_{ji} \left(\alpha \lvert b_{ji}\rvert + (1 - \alpha)\, b_{ji}^2\right)",
    ),
    SCAD: _reweighted("SCAD"),
    MCP: _reweighted("MCP"),
    Nuclear: ("w * sum of the singular values of b", r"w\,\lVert b\rVert_*"),
    Cointegration: (
        "w * sum of the singular values of (A_1 + ... + A_p - I)",
        r"w\,\left\lVert \sum_l A_l - I\right\rVert_*",
    ),
    LowRankPlusSparse: (
        "least over L + S = b of w * sum of the singular values of L + sparse_cost * sum of w * |S|",
        r"\min_{L + S = b} w\,\lVert L\rVert_* + \gamma \sum w\,\lvert S\rvert",
    ),
    LatentGroupLasso: (
        "least sum over groups g of w * ||v_g||, for parts v_g inside their groups that add up to b",
        r"\min_{\sum_g v_g = b} \sum_g w\,\lVert v_g\rVert_2",
    ),
    FusedLags: (
        "(1 - l1_ratio) * sum over lags l of w * |A_l - A_(l+1)| + l1_ratio * sum of w * |b|",
        r"(1 - \alpha) \sum_l w\,\lvert A_l - A_{l+1}\rvert + \alpha \sum w\,\lvert b\rvert",
    ),
    SLOPE: (
        "w * sum over i of s_i * (the i-th largest |b|), where s_i falls as the normal quantile of 1 - fdr * i / 2N",
        r"w \sum_i \frac{\Phi^{-1}(1 - q i / 2N)}{\Phi^{-1}(1 - q / 2N)}\,\lvert b\rvert_{(i)}",
    ),
    Shrinkage: (
        "least sum of T^2 / variances, over T with b = mean + directions @ T",
        r"\min_{b = \text{mean} + \text{directions}\,T} \sum T^2 / \text{variances}",
    ),
    QuadraticForm: ("b' Q b, for the given matrix Q", r"b^\top Q\, b"),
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
