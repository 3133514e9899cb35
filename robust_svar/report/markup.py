"""Pieces of HTML. All text passes through here, and is escaped."""

from __future__ import annotations

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any

import pandas as pd

from robust_svar.series import show_time

_MOST_ROWS = 500


def element(tag: str, text: object) -> str:
    return f"<{tag}>{escape(str(text))}</{tag}>"


def table(frame: pd.DataFrame, caption: str, folded: bool = True) -> str:
    """A table that scrolls, under a caption that opens it."""
    if frame.empty:
        return ""
    if len(frame) > _MOST_ROWS:
        caption += f" (the first {_MOST_ROWS} of {len(frame):,})"
    head = "".join(element("th", name) for name in frame.columns)
    rows = frame.head(_MOST_ROWS).itertuples(index=False)
    body = "".join(f"<tr>{''.join(element('td', _cell(value)) for value in row)}</tr>" for row in rows)
    return (
        f"<details{'' if folded else ' open'}>{element('summary', caption)}<div class='table'>"
        f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div></details>"
    )


def picture(figure: Any, description: str) -> str:
    """The figure as an embedded SVG, whose text the browser sets in its own fonts. The figure is closed."""
    import matplotlib.pyplot as plt

    drawn = BytesIO()
    _lay_out(figure)
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": "report"}):
        figure.savefig(drawn, format="svg", dpi=150, metadata={"Date": None})
    plt.close(figure)
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{b64encode(drawn.getvalue()).decode()}">'


def _lay_out(figure: Any) -> None:
    """Fix the layout, so that saving draws once. Matplotlib would measure every tick again for each empty label."""
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis) if not axis.get_label_text()):
        axis.set_label_coords(0.5, 0.5)
    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine(None)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "–" if value != value else f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return show_time(value)
