import numpy as np
import pytest

from robust_svar import InputError
from robust_svar.problems import Problem
from robust_svar.solvers import solve


def test_asking_for_ecos_where_it_is_absent_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("robust_svar.solvers.conic.solver.find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install ecos"):
        solve(Problem(np.eye(3), np.ones(3)), 0.1, "ECOS")
