"""Splitting runs into the sides of a comparison, and lining up their rows test by test."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass

from mangekyo import fft_names
from mangekyo.errors import UsageError
from mangekyo.names import api_title
from mangekyo.results.document import Result, Run
from mangekyo.results.likeness import SETTINGS, TestKey, gpu_model, gpu_title
from mangekyo.results.metrics import Metric
from mangekyo.results.titles import param_text, run_titles
from mangekyo.text import printable

AXES = ("backend", "gpu", "mode", "flights", "memory", "size", "variant", "library")

Cells = list[Result | None]
"""One test's row on each side."""

# Where a side has a test more than once, these tell its rows apart, in this order. Otherwise they
# may differ: a new card or a new driver is what people compare.
_TIEBREAKS: tuple[Callable[[Result], Hashable], ...] = (
    lambda row: gpu_model(row.device),
    lambda row: row.mode,
    lambda row: row.device.driver.partition(" ")[0],
    lambda row: row.device.index,
    lambda row: row.device.driver,
)


@dataclass
class Part:
    """The rows of one side."""

    name: str
    run: Run
    rows: list[Result]
    value: str = ""
    """What `by` found in these rows."""


class Pairing:
    """Matches like with like, letting the one thing that `by` names differ."""

    def __init__(
        self, runs: Sequence[Run], metric: Metric, by: str | None, files: Sequence[str | None] = ()
    ) -> None:
        self.metric, self.by = metric, by
        self._free = self._free_params(runs)
        names = run_titles(runs, files)
        self._twins = _twins(runs)
        self.parts = [Part(name, run, run.results) for name, run in zip(names, runs, strict=True)]
        if by:
            self.parts = self._split(self.parts)

    def shows(self, fact: str) -> bool:
        """Whether a fact of `titles.row_facts` belongs to the test, rather than to the side."""
        hidden = {self.by, *(f"params.{name}" for name in self._free)}
        return fact not in hidden and not (self.by == "gpu" and fact == "index")

    def put_first(self, name: str) -> None:
        """Make the side that `name` means the baseline."""
        typed = name.strip().casefold()

        def names(part: Part) -> list[str]:
            bare = part.value.partition("=")[2]
            backend = part.rows[0].backend if self.by == "backend" else ""
            known = (part.name, part.value, bare, backend, part.run.id, part.run.label)
            return [text.casefold() for text in known if text]

        found = [part for part in self.parts if typed in names(part)] or [
            part for part in self.parts if typed in part.name.casefold()
        ]
        if len(found) != 1:
            valid = printable(", ".join(part.name for part in self.parts))
            raise UsageError(f"--baseline {name!r} does not name one side: choose from {valid}")
        self.parts.sort(key=lambda part: part is not found[0])

    def lines(self) -> list[Cells]:
        groups: dict[Hashable, list[list[Result]]] = defaultdict(lambda: [[] for _ in self.parts])
        for side, part in enumerate(self.parts):
            for row in part.rows:
                groups[self._key(row)][side].append(row)
        return [cells for group in groups.values() for cells in self._line_up(group)]

    def _line_up(self, group: list[list[Result]]) -> Iterator[Cells]:
        if self.by != "library":
            yield from _break_ties(group, _TIEBREAKS)
            return
        # A library has one API. Its figure stands beside ours from each of them.
        lone = [rows[0] if len(rows) == 1 else None for rows in group]
        if max(map(len, group)) == 1:
            yield lone
            return
        several = [rows if len(rows) > 1 else [] for rows in group]
        for cells in _break_ties(several, (lambda row: row.backend, *_TIEBREAKS)):
            yield [cell or only for cell, only in zip(cells, lone, strict=True)]

    def _key(self, row: Result) -> tuple[TestKey, str | None]:
        key = self.metric.key(row)
        key = key._replace(params=tuple(p for p in key.params if p[0] not in self._free))
        if self.by == "mode":
            key = key._replace(mode=None)
        elif self.by == "variant":
            key = key._replace(variant=None)
        elif self.by == "library":
            key = key._replace(library=None)
        return key, None if self.by in ("backend", "library") else row.backend

    def _free_params(self, runs: Sequence[Run]) -> set[str]:
        """The params that may differ between two sides."""
        match self.by:
            case "flights" | "memory":
                return {self.by}
            case "mode":
                return {"vsync"}
            case "library" if len({run.source for run in runs}) > 1:
                return {*SETTINGS, fft_names.BATCH}  # Another tool has no such settings.
            case "size":
                values = defaultdict(set)
                for row in (row for run in runs for row in run.results):
                    for name, value in row.params.items():
                        values[row.workload, row.variant, name].add(value)
                varying = {name for (*_, name), seen in values.items() if len(seen) > 1}
                return varying - {*SETTINGS, "precision", "multi_gpu"}
        return set()

    def _split(self, whole: list[Part]) -> list[Part]:
        valued = [[(row, self._value(row, part.run)) for row in part.rows] for part in whole]
        values = defaultdict(set)
        for row, value in (pair for pairs in valued for pair in pairs):
            values[self._key(row)].add(value)
        parts: list[Part] = []
        for part, pairs in zip(whole, valued, strict=True):
            by_value = defaultdict(list)
            for row, value in pairs:
                # Most workloads have one size or variant, which would each make an empty side.
                if self.by not in ("size", "variant") or len(values[self._key(row)]) > 1:
                    by_value[value].append(row)
            parts += [Part(part.name, part.run, rows, value) for value, rows in by_value.items()]
        uses = Counter(part.value for part in parts)
        if len(uses) < 2:
            found = f"only {printable(next(iter(uses)))}" if uses else "one for each test"
            raise UsageError(f"--by {self.by} needs two to compare, but the rows have {found}")
        for part in parts:
            part.name = part.value if uses[part.value] == 1 else f"{part.value} ({part.name})"
        return parts

    def _value(self, row: Result, run: Run) -> str:
        match self.by:
            case "backend":
                return api_title(row.backend)
            case "gpu":
                title = gpu_title(row.device, run.system)
                return f"{title} #{row.device.index}" if row.device.name in self._twins else title
            case "mode":
                return row.mode or "no mode"
            case "variant":
                return row.variant or "default"
            case "library":
                return row.library or run.source
        texts = [param_text(name, row.params[name]) for name in row.params if name in self._free]
        return " ".join(texts) or f"no {self.by}"


def _twins(runs: Sequence[Run]) -> set[str]:
    """The names that several GPUs of one machine have."""
    indexes = defaultdict(set)
    for run in runs:
        for row in run.results:
            indexes[row.device.name, row.backend, run.system.host].add(row.device.index)
    return {name for (name, *_), seen in indexes.items() if len(seen) > 1}


def _break_ties(
    group: list[list[Result]], tiebreaks: Sequence[Callable[[Result], Hashable]]
) -> Iterator[Cells]:
    longest = max(map(len, group))
    if longest == 1 or not tiebreaks:
        for at in range(longest):
            yield [rows[at] if at < len(rows) else None for rows in group]
        return
    tiebreak, *later = tiebreaks
    if all(len(set(map(tiebreak, rows))) <= 1 for rows in group):
        yield from _break_ties(group, later)
        return
    split: dict[Hashable, list[list[Result]]] = defaultdict(lambda: [[] for _ in group])
    for side, rows in enumerate(group):
        for row in rows:
            split[tiebreak(row)][side].append(row)
    for smaller in split.values():
        yield from _break_ties(smaller, later)
