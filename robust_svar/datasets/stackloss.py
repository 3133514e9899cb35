"""The stack loss data of Brownlee (1965), which is in the public domain."""

from pathlib import Path

import pandas as pd

STACKLOSS_FILE = Path(__file__).with_name("stackloss.csv")


def load_stackloss() -> pd.DataFrame:
    """21 days, numbered from 1, at a plant that oxidises ammonia. The response is `stack_loss`."""
    table = pd.read_csv(STACKLOSS_FILE, dtype=float)
    return table.set_axis(table.index + 1)
