"""What differs between CVXPY's solvers: their settings, and where they keep their dual variables."""

from typing import Any

import numpy as np


def settings_for(
    backend: str, aim: float, accept: float, is_careful: bool, is_refining: bool
) -> dict[str, Any]:
    """Aim far below the tolerance, so that zeros stand out, but accept what meets it."""
    if backend == "CLARABEL":
        names = ("tol_gap_abs", "tol_gap_rel", "tol_feas")
        steps = {
            "max_step_fraction": 0.9 if is_careful else 0.99,  # long steps stall on exponential cones
            "iterative_refinement_enable": is_careful,  # it takes a third of the time, and is rarely needed
            "direct_solve_method": "qdldl",  # the default is many times slower on these block structures
        }
        if (
            is_refining and not is_careful
        ):  # the usual 1e-8 acts as a ridge on each outlier, and so moves a huge one
            steps |= {"static_regularization_constant": 1e-14, "iterative_refinement_enable": True}
        return dict.fromkeys(names, aim) | {f"reduced_{name}": accept for name in names} | steps
    if backend == "ECOS":
        names = ("abstol", "reltol", "feastol")
        return dict.fromkeys(names, aim) | {f"{name}_inacc": accept for name in names} | {"max_iters": 200}
    if backend in ("OSQP", "SCS"):
        limit = "max_iter" if backend == "OSQP" else "max_iters"
        return {"eps_abs": accept / 10, "eps_rel": accept / 10, limit: 200_000}
    return {}


def duality_gap(backend: str, data: dict[str, Any], raw: Any) -> float:
    """Of x'Px/2 + c'x with b - Ax in a cone. The dual misses feasibility a little, which is priced at x."""
    if backend == "CLARABEL":
        x, sides = np.array(raw.x), [(data["A"], data["b"], np.array(raw.z))]
    elif backend == "SCS":
        x, sides = raw["x"], [(data["A"], data["b"], raw["y"])]
    elif backend == "ECOS":
        x, sides = raw["x"], [(data["A"], data["b"], raw["y"]), (data["G"], data["h"], raw["z"])]
    else:
        return np.nan
    gradient = data["c"] if data.get("P") is None else data["c"] + data["P"] @ x
    gap, miss = gradient @ x, gradient
    for matrix, right, dual in sides:
        if len(dual):
            gap, miss = gap + np.where(np.isfinite(right), right, 0.0) @ dual, miss + matrix.T @ dual
    return float(gap - miss @ x + np.abs(miss) @ np.abs(x))
