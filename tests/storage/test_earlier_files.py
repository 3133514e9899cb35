"""Files written in each format version must keep loading.

After raising FORMAT_VERSION, run this module to write that version's files, and keep the earlier ones.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from robust_svar import HAL, NLinear, RobustRegression, SparseVAR, load
from robust_svar.datasets import load_macro, load_stackloss
from robust_svar.storage import FORMAT_VERSION

FOLDER = Path(__file__).with_name("fixtures")
MACRO, PLANT = load_macro()[["gdp", "unemployment"]], load_stackloss()


def answer(model):
    if isinstance(model, RobustRegression):
        return np.asarray(model.predict(PLANT.iloc[:, :3]))
    return np.vstack([model.forecast(steps=2), model.forecast_from(MACRO[:100], 2)])


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.svar")), ids=lambda path: path.stem)
def test_a_kept_file_gives_the_answers_it_gave_when_written(path):
    np.testing.assert_allclose(
        answer(load(path)), json.loads(path.with_suffix(".json").read_text()), rtol=1e-6
    )


def test_this_version_has_its_files():
    assert list(FOLDER.glob(f"*-{FORMAT_VERSION}.svar"))


if __name__ == "__main__":
    fitted = [model.fit(MACRO[:60]) for model in (SparseVAR(1), HAL(1), NLinear(8, 2))]
    for model in (*fitted, RobustRegression().fit(PLANT.iloc[:, :3], PLANT["stack_loss"])):
        path = FOLDER / f"{type(model).__name__}-{FORMAT_VERSION}.svar"
        model.save(path)
        path.with_suffix(".json").write_text(json.dumps(answer(model).tolist()) + "\n")
