"""The flagged cells of a fit, for the terminal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def flag_excerpt(flags: "pd.DataFrame", most: int = 10) -> str:
    """The most striking rows of `flags_`, errors first."""
    ranked = flags.assign(size=-flags["score"].abs()).sort_values(["kind", "size"]).drop(columns="size")
    title = "Flagged cells" + (f", {most} of {len(flags):,}" if len(flags) > most else "")
    rows = ranked.head(most).to_string(
        index=False, float_format="{:.5g}".format, formatters={"score": "{:.1f}".format}
    )
    return f"{title} (an error is repaired; a spike, a shock and a shift are kept)\n{rows}"
