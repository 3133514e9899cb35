"""Draws docs/cleaning.png: a simulated VAR with planted errors, a gap and a real shock, as the default fit sees it.

python -m benchmarks.cleaning_picture
"""

from pathlib import Path

import numpy as np
import pandas as pd

from robust_svar import SparseVAR
from robust_svar.plots import plot_series
from robust_svar.plots.output import save_figure

COEF = np.array([[0.85, 0.0, 0.0], [0.4, 0.6, 0.0], [0.0, -0.3, 0.7]])
ERRORS = {(30, 0): 9, (165, 0): -10, (60, 1): -11, (205, 1): 10, (22, 2): 9, (180, 2): -9}
SHOCK, GAP = (110, 0), (slice(135, 147), 1)


def main():
    values = np.random.default_rng(0).standard_normal((240, 3))
    values[SHOCK] += 10
    for row in range(1, len(values)):
        values[row] += COEF @ values[row - 1]
    recorded = values.copy()
    for cell, size in ERRORS.items():
        recorded[cell] += size
    recorded[GAP] = np.nan
    model = SparseVAR().fit(pd.DataFrame(recorded, columns=["orders", "output", "stocks"]))
    print(model.flags_)
    save_figure(plot_series(model), Path(__file__).parents[1] / "docs" / "cleaning.png")


if __name__ == "__main__":
    main()
