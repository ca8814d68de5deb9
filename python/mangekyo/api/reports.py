"""Charts and reports."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from mangekyo.api.compare import compare
from mangekyo.api.correlate import correlate
from mangekyo.errors import UsageError
from mangekyo.gpu.cache import cached
from mangekyo.home import require_writable, write_whole
from mangekyo.names import choose
from mangekyo.quantities import listed
from mangekyo.report.charts import KINDS, charts_of, pictures
from mangekyo.report.charts.style import THEMES
from mangekyo.report.page.model import Page
from mangekyo.report.page.of_runs import caption_of, page_of, title_of
from mangekyo.report.subject import SIDE_BY_SIDE, Subject
from mangekyo.results import store
from mangekyo.results.comparison import Comparison
from mangekyo.results.correlation import Correlation
from mangekyo.results.document import Run
from mangekyo.results.filters import Filter, Filters
from mangekyo.results.fleet import Fleet, read_fleet
from mangekyo.results.importers import threedmark
from mangekyo.results.lookup import Lookup, RunLike, file_name

Shown = RunLike | Comparison | Correlation | Fleet
PathLike = str | os.PathLike[str]

_SUFFIXES = {".html": "html", ".htm": "html", ".md": "md"}


class Plots(NamedTuple):
    files: list[Path]
    skipped: dict[str, str]
    """Each chart that the data does not support, and why."""


def _is_folder(name: RunLike) -> bool:
    """A saved run of that name comes first."""
    return not isinstance(name, Run) and os.path.isdir(name) and not Lookup().find(str(name))  # noqa: PTH112


def _runs(names: Sequence[RunLike], everything: bool, filters: Filters) -> list[Run]:
    """The named runs as given, or the history from the oldest, or else the latest."""
    if everything and names:
        raise UsageError("--all clashes with named runs: give one or the other")
    labelled: list[RunLike] = []
    for name in names:
        file = file_name(name)
        found = Lookup().load_all(name) if file else []
        lone = len(found) == 1 and len(names) > 1
        labelled += [replace(found[0], label=found[0].label or file)] if lone else found or [name]
    matching = Filter(**filters).runs(labelled)
    whole = everything or any(map(filters.get, ("label", "since", "until")))
    runs = list(matching if names or whole else islice(matching, 1))
    if not runs:
        if not names and not store.entries():
            raise UsageError("no runs are saved yet: make one with `mangekyo bench`")
        raise UsageError("no run matches: `mangekyo results list` shows what is saved")
    return runs if names else runs[::-1]


def subject_of(
    shown: Sequence[Shown],
    everything: bool = False,
    by: str | None = None,
    metric: str = "score",
    **filters: Unpack[Filters],
) -> Subject:
    """The runs, with their comparison and their correlation where they have one."""
    subject, names = Subject([]), []
    for each in shown:
        match each:
            case Comparison():
                subject.comparison = each
            case Correlation():
                subject.correlation = each
            case Fleet():
                subject.fleet = each
            case _ if _is_folder(each):
                subject.fleet = read_fleet(Path(str(each)))
            case _:
                names.append(each)
    if subject.fleet and (len(shown) > 1 or everything or by or any(filters.values())):
        raise UsageError("a fleet is shown by itself: leave out the runs and their filters")
    runs = subject.runs = _runs(names, everything, filters) if names or not shown else []
    if not subject.comparison and (by or metric != "score"):
        subject.comparison = compare(*subject.runs, by=by, metric=metric)
    elif not subject.comparison and 2 <= len(runs) <= (SIDE_BY_SIDE if names else 2):
        try:
            subject.comparison = compare(*subject.runs)
        except UsageError as error:
            subject.obstacles["comparison"] = str(error)
    if not subject.correlation and any(run.source == threedmark.SOURCE for run in runs):
        try:
            subject.correlation = correlate(*sorted(runs, key=lambda r: r.started, reverse=True))
        except UsageError as error:
            subject.obstacles["correlation"] = str(error).partition("\n")[0]
    return subject


def chart_library() -> bytes:
    return cached(pictures.library, "charts", pictures.library_version())


def rendered(page: Page, format: str, theme: str) -> bytes:
    """The page as one `html` or `md` file."""
    if format == "md":
        from mangekyo.report.page.markdown import as_markdown

        return as_markdown(page, THEMES[theme])
    from mangekyo.report.page.html import as_html

    draws = any(section.chart for section in page.sections)
    return as_html(page, theme, chart_library().decode() if draws else "")


def _write(path: Path, content: bytes) -> Path:
    try:
        write_whole(Path(os.path.realpath(path)), content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return path


def write_report(
    *runs: Shown,
    output: PathLike,
    theme: str = "dark",
    charts: bool = True,
    everything: bool = False,
    by: str | None = None,
    metric: str = "score",
    **filters: Unpack[Filters],
) -> Path:
    """Write one self-contained `.html` or `.md` file about the runs; by default, the latest.

    Two to eight runs are compared, with the first as the baseline. `everything` takes the whole
    history. `by` and `metric` are those of `compare`. What `check_fleet` returned, or a folder
    of checks, gives a report on the fleet.
    """
    path, theme = Path(output).expanduser(), choose("theme", theme, THEMES)
    if (format := _SUFFIXES.get(path.suffix.casefold())) is None:
        raise UsageError(f"a report is a .html or a .md file, not {str(output)!r}")
    require_writable(path)
    subject = subject_of(runs, everything, by, metric, **filters)
    return _write(path, rendered(page_of(subject, charts=charts), format, theme))


def plot(
    *runs: Shown,
    output: PathLike,
    chart: str | Sequence[str] | None = None,
    format: str | Sequence[str] = "png",
    theme: str = "dark",
    everything: bool = False,
    by: str | None = None,
    metric: str = "score",
    **filters: Unpack[Filters],
) -> Plots:
    """Draw into a folder each chart that the runs support; by default, of the latest run.

    `format` is `png`, `svg` or both. What `compare`, `correlate` or `check_fleet` returned can
    stand for a run.
    """
    folder, theme = Path(output).expanduser(), choose("theme", theme, THEMES)
    formats = [choose("format", name, pictures.FORMATS) for name in listed(format)]
    names = [choose("chart", name, KINDS) for name in listed(chart)] or list(KINDS)
    if folder.suffix.casefold()[1:] in pictures.FORMATS and not folder.is_dir():
        raise UsageError(f"-o takes a folder, not {folder}: --chart and --format choose its files")
    require_writable(folder / f"{names[0]}.{formats[0]}")
    subject = subject_of(runs, everything, by, metric, **filters)
    charts, skipped = charts_of(subject, names)
    caption = " · ".join(filter(None, (title_of(subject), caption_of(subject))))
    files = [
        _write(folder / f"{each.name}.{form}", pictures.picture(each, caption, THEMES[theme], form))
        for each in charts
        for form in formats
    ]
    return Plots(files, skipped)
