"""Proposes the moves that are worth trying at one row."""

import numpy as np

from robust_svar._base.arrays import Floats
from robust_svar.cleaning.kernels.account import (
    ERROR,
    ERRORS,
    KEPT,
    SUSPECT,
    WHOLE_ROW,
    Account,
    Model,
    gradient,
    precision,
)
from robust_svar.cleaning.kernels.moves import attempt, lead, run_start
from robust_svar.compiled import leaf

_GAIN = -1e-6  # a move must lower the cost by more than rounding


@leaf
def _take_largest(scores: Floats) -> int:
    """The place of the largest positive score, which is then cleared; -1 if there is none."""
    best = 0
    for i in range(len(scores)):
        best = i if scores[i] > scores[best] else best
    found, scores[best] = scores[best] > 0, 0.0
    return best if found else -1


@leaf
def _best_run(model: Model, account: Account, t: int, i: int, end: int) -> int:
    """The row after the run from t that one common offset explains best."""
    slope, curvature, best, stop = 0.0, 0.0, 0.0, t + 1
    for row in range(t, min(t + model.longest_run, end)):
        slope += gradient(model, account, row, i, end, False)
        for earlier in range(max(t, row - model.lags), row + 1):
            curvature += (1 + (earlier < row)) * precision(model, account, earlier, i, row, i, end, False)
        gain = slope**2 / curvature - 2 * (row - t)
        if gain > best:
            best, stop = gain, row + 1
    return stop


@leaf
def _release(model: Model, account: Account, t: int, end: int, scores: Floats, marks: Floats) -> None:
    """Try to restore the row's errors: all, the small ones, and then each with its run or alone."""
    k, count = len(scores), 0
    for i in range(k):
        offset = account.observed[t, i] - account.values[t, i]
        scores[i] = 1 / (1 + offset**2 * model.cross[i, i]) if account.status[t, i] == ERROR else 0.0
        count += account.status[t, i] == ERROR
    if count > 1:
        for first in range(t, max(t - 3, -1), -1):
            if attempt(model, account, first, t + 1, scores, KEPT, end, _GAIN) < _GAIN:
                return
        for i in range(k):
            marks[i] = scores[i] > 1 / (1 + SUSPECT)
        if attempt(model, account, t, t + 1, marks, KEPT, end, _GAIN) < _GAIN:
            return
    for _ in range(count if count < k else min(k, 3)):
        i = _take_largest(scores)
        first, is_last = run_start(account, t, i), t + 1 == end or account.status[t + 1, i] != ERROR
        if (
            first == t
            or not is_last
            or attempt(model, account, first, t + 1, model.effect[i], KEPT, end, _GAIN) >= _GAIN
        ):
            attempt(model, account, t, t + 1, model.effect[i], KEPT, end, _GAIN)


@leaf
def _score(model: Model, account: Account, t: int, end: int, scores: Floats) -> bool:
    """How far each cell stands out, from its past or from both sides, where flagging it could pay.

    Returns whether flagging the whole row could pay.
    """
    k, total, squared, standing = len(scores), 0.0, 0.0, 0
    for i in range(k):
        scores[i] = 0.0
        squared += account.innovation[t, i] * account.pull[t, i]
        if account.status[t, i] != KEPT:
            standing += 1
            continue
        curvature = precision(model, account, t, i, t, i, end, False)
        both = gradient(model, account, t, i, end, False) ** 2 / curvature
        score, total = max(both, lead(model, account, t, i) ** 2), total + both
        size = max(np.sqrt(score / model.cross[i, i]), abs(account.innovation[t, i]))
        if 1.3 * size >= account.least_error[t, i]:
            standing += 1
            after, before = min(t + 1, end - 1), max(t - 1, 0)
            is_beside = account.status[before, i] != KEPT or account.status[after, i] != KEPT
            if score > (0.4 * SUSPECT if is_beside else max(SUSPECT, model.prices[ERRORS, 0] - 2)):
                scores[i] = score
    return k > 1 and 2 * standing > k and max(total, squared) > 1.7 * k + model.prices[ERRORS, WHOLE_ROW]


@leaf
def is_quiet(model: Model, account: Account, t: int, end: int, scores: Floats) -> bool:
    """Whether `visit` would have nothing to try. Most rows are quiet, and this test is much cheaper."""
    if _score(model, account, t, end, scores):
        return False
    for i in range(len(scores)):
        if scores[i] or account.status[t, i] == ERROR or account.status[max(t - 1, 0), i] == ERROR:
            return False
    return True


@leaf
def visit(model: Model, account: Account, t: int, end: int, scores: Floats, marks: Floats) -> None:
    """Improve the account around row t, seeing only the rows before `end`. The last two are scratch rows."""
    k, errors = len(scores), 0
    for i in range(k):
        errors += account.status[t, i] == ERROR
        if t and account.status[t - 1, i] == ERROR and t - run_start(account, t, i) >= model.longest_run:
            offset = account.observed[t - 1, i] - account.values[t - 1, i]
            if account.status[t, i] == ERROR or lead(model, account, t, i) * np.sign(offset) > 2:
                # The series has not come back, so it has moved.
                attempt(model, account, run_start(account, t, i), t + 1, model.effect[i], KEPT, end, np.inf)
    if errors:
        _release(model, account, t, end, scores, marks)
    if _score(model, account, t, end, scores):
        for i in range(k):
            marks[i] = 1.0
        for stop in range(t + 1, min(t + min(model.longest_run, 2), end) + 1):
            is_tried = stop == t + 1 or account.weight[t + 1] < 1
            if is_tried and attempt(model, account, t, stop, marks, ERROR, end, _GAIN) < _GAIN:
                _release(model, account, t, end, scores, marks)  # perhaps only a few of them were to blame
                return
        attempt(model, account, t, t + 1, scores, ERROR, end, _GAIN)
    failures = 0
    while failures < 4:
        i = _take_largest(scores)
        if i < 0:
            break
        failures += attempt(model, account, t, t + 1, model.effect[i], ERROR, end, _GAIN) >= _GAIN
        stop = _best_run(model, account, t, i, end)
        if stop > t + 1:
            attempt(model, account, t, stop, model.effect[i], ERROR, end, _GAIN)
