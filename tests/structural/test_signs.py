import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import ks_2samp, ortho_group

from robust_svar import InputError
from robust_svar.structural import Signs
from robust_svar.structural.rotations import Cone, many_rotations

THREE = {
    "supply": {"gdp": "+", "inflation": "-"},
    "demand": {"gdp": 1, "inflation": 1, "unemployment": ("-", [1, 2])},
    "policy": {"tbill": ("+", 0), "gdp": [0, ("-", 2)], "unemployment": (0, "long-run")},
}


def test_the_shocks_are_uncorrelated_and_obey_their_restrictions(model):
    shocks = model.identify(Signs(THREE, steps=2, draws=100))
    impact, responses = shocks.impact.to_numpy(), shocks.irf(300, draws=0).values
    assert_allclose(impact.T @ np.linalg.solve(model.sigma_, impact), np.eye(3), atol=1e-10)
    assert_allclose([impact[0, 2], responses[:, 2, 2].sum()], 0, atol=1e-9)
    bands = shocks.irf(2, alpha=0.001)  # the extremes of all the draws
    for positive in (bands.lower[:2, 0, :2], bands.lower[:2, 1, 1], -bands.upper[:2, 1, 0]):
        assert (positive > 0).all()
    assert (bands.upper[1:, 2, 1] < 0).all()
    assert bands.upper[2, 0, 2] < 0
    assert_allclose([bands.lower[0, 0, 2], bands.upper[0, 0, 2]], 0, atol=1e-10)
    assert (shocks.fevd(4).values.sum(axis=2) < 1).all()


def test_the_share_accepted_is_the_angle_between_two_signs(model):
    sigma = model.sigma_.to_numpy()
    angle = np.arccos(sigma[0, 2] / np.sqrt(sigma[0, 0] * sigma[2, 2]))
    shocks = model.identify(Signs({"odd": {"gdp": "+", "unemployment": "+"}}))
    assert shocks.acceptance == pytest.approx(1 - angle / np.pi, abs=0.01)


def test_rotations_are_uniform_among_those_that_obey():
    rows = np.random.default_rng(0).normal(size=(2, 1, 2, 3))
    cones = [Cone.of(np.empty((1, 0, 3)), signs) for signs in rows]
    ours, _ = many_rotations(cones, 3000, 10**6, np.random.default_rng(0))
    tried = ortho_group.rvs(3, 30_000, random_state=0)[..., :2]
    expected = tried[(np.einsum("sri,dis->dsr", rows[:, 0], tried) > 0).all(axis=(1, 2))]
    for one, other in zip(ours.reshape(-1, 6).T, expected.reshape(-1, 6).T, strict=True):
        assert ks_2samp(one, other).pvalue > 0.001


def test_running_totals_can_be_restricted_and_a_seed_fixes_the_result(model):
    scheme = Signs({"up": {"gdp": ("+", 12)}}, cumulative="gdp", draws=50)
    one, other = (model.identify(scheme).irf(12, cumulative=True, alpha=0.001) for _ in range(2))
    assert one.lower[12, 0, 0] > 0
    assert_array_equal(one.upper, other.upper)


@pytest.mark.parametrize(
    ("restrictions", "message"),
    [
        ({"gdp": "+"}, "a mapping for each shock"),
        ({"a": {"gdp": "up"}}, "must be"),
        ({"a": {"gdp": ("+", -1)}}, "A step of 'gdp'"),
        ({"a": {"gdp": ["+", "-"]}}, "both raise and lower"),
        ({"a": {"gdp": 0}}, "needs a sign"),
        ({"a": {"gdp": (0, range(4)), "tbill": "+"}}, "at most 3"),
        ({name: {"gdp": "+"} for name in "abcde"}, "at most 4 shocks"),
        ({"a": {"gdp": [("+", [20, 22]), ("-", 21)]}}, "rules them out"),
    ],
)
def test_bad_restrictions_are_named(model, restrictions, message):
    with pytest.raises(InputError, match=message):
        model.identify(Signs(restrictions))
