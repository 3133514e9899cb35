"""One self-contained HTML page about a fitted VAR."""

from robust_svar.report.page import write_report

__all__ = ["write_report"]
