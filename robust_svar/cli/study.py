"""`robust-svar study`: the papers' tables and figures, and studies described in TOML."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robust_svar.cli.options import panel_option
from robust_svar.cli.terminal import show, show_json
from robust_svar.errors import InputError, require, require_choice

if TYPE_CHECKING:
    from robust_svar.studies import Results, Study

QUICK_REPLICATIONS = 20
_LAID_OUT, _TIDY = (".txt", ".md", ".tex", ".html"), (".csv", ".tsv", ".xlsx", ".parquet")


class Layout(StrEnum):
    text = "text"
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


_running, _output = partial(panel_option, "Running"), partial(panel_option, "Output")


@dataclass(frozen=True)
class Running:
    """How much of a study runs, and where."""

    quick: Annotated[bool, _running(f"Only {QUICK_REPLICATIONS} replications.", None, "--quick")] = False
    replications: Annotated[int | None, _running("Run this many.", "N")] = None
    seed: Annotated[int | None, _running("Another seed.", "N")] = None
    data: Annotated[Path | None, _running("The folder that holds buildings.csv.", "DIR")] = None
    store: Annotated[Path | None, _running("Keep replications here, and resume from it.", "FILE")] = None
    jobs: Annotated[int, _running("Worker processes; -1 for one a core.", "N")] = 1
    dask: Annotated[str | None, _running("Run on this Dask scheduler.", "ADDRESS")] = None

    def run(self, study: "Study") -> "Results":
        count = min(QUICK_REPLICATIONS, study.replications) if self.quick else study.replications
        study = replace(
            study,
            replications=count if self.replications is None else self.replications,
            seed=study.seed if self.seed is None else self.seed,
        )
        return study.run(self.store, n_jobs=self.jobs, client=self.dask)


@dataclass(frozen=True)
class Showing:
    """What is printed and written."""

    format: Annotated[Layout, _output("How to print the table.")] = Layout.text
    json: Annotated[bool, _output("Print the table's numbers as JSON.", None, "--json")] = False
    relative_to: Annotated[str | None, _output("Show ratios to this estimator.", "NAME")] = None
    output: Annotated[
        Path | None,
        _output("Write the table (.txt, .md, .tex, .csv, .xlsx) or the figure.", "FILE", "--output", "-o"),
    ] = None
    records: Annotated[Path | None, _output("Write every fit's scores.", "FILE")] = None
    plot: Annotated[Path | None, _output("Plot the first metric.", "FILE")] = None


def study(
    running: Running,
    showing: Showing,
    name: Annotated[
        str | None, typer.Argument(help="A table or figure, or a TOML file. Leave it out for the list.")
    ] = None,
) -> None:
    """Reproduce a table or figure of the papers, or run a study of your own."""
    from robust_svar.plots import plot_study
    from robust_svar.plots.paper import FIGURES, PLOTS
    from robust_svar.studies import Study, named_studies

    known: dict[str, Any] = named_studies() | FIGURES
    if name is None:
        return show(_listing(known))
    if name in FIGURES:
        showing = replace(showing, output=None, plot=showing.plot or showing.output or Path(f"{name}.png"))
    _check_outputs(showing, [Path(name), running.store])
    built = _build(name, known, running)
    if not isinstance(built, Study):
        return _save_figure(built, showing.plot)
    if showing.relative_to is not None and isinstance(built.estimators, dict):
        require_choice(showing.relative_to, "--relative-to", tuple(built.estimators))
    results = running.run(built)
    _report(results, showing)
    if showing.plot is not None:
        _save_figure(PLOTS.get(name, plot_study)(results).figure, showing.plot)
    require(len(results.failures) < len(results.records), "Every fit failed.")
    return None


def _listing(known: dict[str, Callable[..., Any]]) -> str:
    def describe(build: Callable[..., Any]) -> str:
        needs = " Needs --data." if "data" in inspect.signature(build).parameters else ""
        return (inspect.getdoc(build) or "").partition("\n")[0] + needs

    return "\n".join(f"{name:<{max(map(len, known))}}  {describe(build)}" for name, build in known.items())


def _build(name: str, known: dict[str, Callable[..., Any]], running: Running) -> Any:
    from robust_svar.studies import read_study

    if name.lower().endswith(".toml"):
        return read_study(name)
    if name not in known:
        raise InputError(f"There is no study {name!r}. Give a .toml file, or one of {', '.join(known)}.")
    takes = inspect.signature(known[name]).parameters
    require("data" not in takes or running.data, f"{name} needs --data, the folder that holds buildings.csv.")
    given = {"data": running.data, "seed": running.seed}
    return known[name](**{key: value for key, value in given.items() if key in takes and value is not None})


def _check_outputs(showing: Showing, inputs: list[Path | None]) -> None:
    """A name that cannot be used is better found before a long run than after it."""
    from robust_svar.files import check_output
    from robust_svar.plots.output import check_figure_path

    outputs = [path for path in (showing.output, showing.records, showing.plot) if path is not None]
    for position, path in enumerate(outputs):
        check_output(path, [*inputs, *outputs[:position]])
    if showing.plot is not None:
        check_figure_path(showing.plot)
    for table, endings in ((showing.output, _LAID_OUT + _TIDY), (showing.records, _TIDY)):
        known = table is None or table.suffix.lower() in ("", *endings)
        require(known, f"Cannot write a table to {table}. End its name in one of {', '.join(endings)}.")


def _report(results: "Results", showing: Showing) -> None:
    from robust_svar.files import write_table

    table = results.table(relative_to=showing.relative_to)
    if showing.json:
        show_json({"title": table.title, "summary": table.frame.to_dict("records")})
    else:
        show(getattr(table, showing.format)().rstrip("\n"))
    if showing.output is not None:
        table.save(showing.output)
    if showing.records is not None:
        write_table(results.records, showing.records, index=False)


def _save_figure(figure: Any, path: Path | None) -> None:
    from robust_svar.plots.output import save_figure

    assert path is not None
    save_figure(figure, path)
    show(f"Wrote {path}", aside=True)
