"""Comparing runs: a ratio, an interval and a verdict for each test that they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import geometric_mean
from typing import TypedDict

from mangekyo.errors import UsageError
from mangekyo.results import explanation, noise
from mangekyo.results.comparison import Change, Comparison, Family, Gap, Line, Side
from mangekyo.results.differences import differences
from mangekyo.results.document import Result, Scalar
from mangekyo.results.metrics import Metric
from mangekyo.results.pairing import Cells, Pairing
from mangekyo.results.titles import test_name, test_titles


class _Name(TypedDict):
    title: str
    workload: str
    variant: str | None
    backend: str
    params: dict[str, Scalar]


class _Test:
    """One line of the pairing, with its figures."""

    def __init__(self, cells: Cells, metric: Metric, by: str | None) -> None:
        self.cells = cells
        self.values = [metric.value(row) if row else None for row in cells]
        present = [side for side, value in enumerate(self.values) if value]
        # Each workload has sizes and variants of its own, so its first is its baseline.
        self.base = present[0] if present and by in ("size", "variant") else 0
        self.row = next(row for row in (cells[self.base], *cells) if row)
        baseline = self.values[self.base]
        self.ratios = [
            metric.ratio(self.row, baseline, value) if baseline and value else None
            for value in self.values
        ]
        if not all(ratio is None or 1e-100 < ratio < 1e100 for ratio in self.ratios):
            raise UsageError(f"the figures of {test_name(self.row)} are too far apart to be real")
        best = (min if metric.lower_is_better(self.row) else max)(
            (value for value in self.values if value), default=None
        )
        self.winners = [side for side in present if self.values[side] == best and len(present) > 1]
        self.title = ""

    def name(self) -> _Name:
        row = self.row
        return _Name(
            title=self.title,
            workload=row.workload,
            variant=row.variant,
            backend=row.backend,
            params=row.params,
        )

    def pairs(self) -> Iterator[tuple[int, float]]:
        """Each side that has a ratio to the baseline."""
        for side, ratio in enumerate(self.ratios):
            if ratio and side != self.base:
                yield side, ratio


def judge(pairing: Pairing, threshold: float, *, allow_missing: bool) -> Comparison:
    parts, metric = pairing.parts, pairing.metric
    tests = [_Test(cells, metric, pairing.by) for cells in pairing.lines()]
    tests = [test for test in tests if any(row and row.status == "ok" for row in test.cells)]
    # A library's one row stands in several tests, which our rows beside it tell apart.
    uses = Counter(id(row) for test in tests for row in test.cells)
    named = [min(filter(None, (t.row, *t.cells)), key=lambda row: uses[id(row)]) for t in tests]
    for test, title in zip(tests, test_titles(named, pairing.shows), strict=True):
        test.title = title
    gaps = list(_gaps(pairing, tests, allow_missing))
    tests = [test for test in tests if any(test.values)]
    count = sum(1 for test in tests for _ in test.pairs())
    if not count and not any(gap.regression and gap.b not in _NOT_RUN for gap in gaps):
        raise UsageError(explanation.nothing_in_common(parts, metric))

    families = _family_names([test.row for test in tests], pairing.by)
    judged: list[tuple[Change, noise.Error, noise.Error]] = []
    table, noises = [], [noise.Noise(part.run, metric) for part in parts]
    for test, family in zip(tests, families, strict=True):
        unit, lower_is_better = metric.unit(test.row), metric.lower_is_better(test.row)
        line = Line(
            **test.name(),
            unit=unit,
            lower_is_better=lower_is_better,
            values=test.values,
            ratios=test.ratios,
            verdicts=[None] * len(parts),
        )
        table.append(line)
        for side, ratio in test.pairs():
            a, b = (noises[at].error(test.cells[at] or test.row) for at in (test.base, side))
            interval = noise.interval(ratio, a, b, count)
            line.verdicts[side] = verdict = noise.verdict(ratio, interval, threshold)
            change = Change(
                **test.name(),
                family=family,
                baseline=parts[test.base].name,
                side=parts[side].name,
                unit=unit,
                lower_is_better=lower_is_better,
                a=test.values[test.base] or math.nan,
                b=test.values[side] or math.nan,
                ratio=ratio,
                interval=interval,
                verdict=verdict,
            )
            judged.append((change, a, b))

    rows = [change for change, _, _ in judged]
    sides = _sides(pairing, tests)
    notes = list(explanation.noise_notes([error for _, *errors in judged for error in errors]))
    unverified = [side.name for side in sides if not side.verified]
    if unclear := [each for each in judged if each[0].verdict == "unclear"]:
        notes.append(explanation.what_would_settle(unclear, metric, threshold, bool(unverified)))
    if unverified:
        which = "every side" if len(unverified) == len(sides) else ", ".join(unverified)
        notes.append(f"Imported, and not verified by Mangekyo: {which}.")
    return Comparison(
        summary=explanation.answer(sides, rows, gaps, threshold),
        regressed=any(r.verdict == "slower" for r in rows) or any(g.regression for g in gaps),
        geomean=sides[1].geomean,
        metric=metric.name,
        by=pairing.by,
        threshold=threshold,
        sides=sides,
        families=_families(rows),
        rows=rows,
        gaps=gaps,
        table=table,
        differences=differences(parts, per_api=pairing.by not in ("backend", "library")),
        notes=notes,
    )


def _sides(pairing: Pairing, tests: Sequence[_Test]) -> list[Side]:
    shared = [test for test in tests if all(test.ratios)]
    return [
        Side(
            name=part.name,
            run=part.run.id,
            verified=part.run.source == "mangekyo",
            geomean=geometric_mean(test.ratios[at] or 1 for test in shared) if shared else None,
            wins=sum(at in test.winners for test in tests),
        )
        for at, part in enumerate(pairing.parts)
    ]


def _family_names(rows: Sequence[Result], by: str | None) -> list[str]:
    """A workload is one family, unless its variants each span sizes, as an FFT's do."""
    sizes = defaultdict(set)
    for row in rows:
        sizes[row.workload, row.variant].add(tuple(row.params.items()))
    swept = {workload for (workload, _), seen in sizes.items() if len(seen) > 1}
    names = [test_name(r) if r.workload in swept and by != "variant" else r.workload for r in rows]
    if by == "library" or len({row.library for row in rows}) == 1:
        return names
    return [f"{name} {row.library or ''}".rstrip() for name, row in zip(names, rows, strict=True)]


def _families(rows: Iterable[Change]) -> list[Family]:
    ratios = defaultdict(list)
    for row in rows:
        ratios[row.family, row.side].append(row.ratio)
    return [
        Family(name=name, side=side, tests=len(each), geomean=geometric_mean(each))
        for (name, side), each in ratios.items()
    ]


_NOT_RUN = ("absent", "captured")


def _gaps(pairing: Pairing, tests: Sequence[_Test], allow_missing: bool) -> Iterator[Gap]:
    for side, part in enumerate(pairing.parts[1:], start=1):
        # A row that fails early may not know its sizes yet. It must not pass for an absent one.
        paired = {id(test.cells[side]) for test in tests}
        broken = {
            (row.workload, row.variant, row.backend): row
            for row in part.rows
            if row.status != "ok" and id(row) not in paired
        }
        for test in tests:
            a, b = test.cells[test.base], test.cells[side]
            if a and not b:
                b = broken.get((a.workload, a.variant, a.backend))
            if b is None and pairing.by in ("size", "variant"):
                continue
            was, now = _state(a, test.values[test.base]), _state(b, test.values[side])
            # A row that passed with no figure to compare can still be lost.
            if was == "no figure" and now not in ("ok", "no figure", "captured"):
                was = "ok"
            if (was == "ok") == (now == "ok"):
                continue
            excused = {"ok", "no figure"}
            if allow_missing or pairing.by:
                excused.update(_NOT_RUN)
            if pairing.by:
                excused.add("unsupported")  # CUDA has not regressed by being unable to draw.
            lacking = b if was == "ok" else a
            yield Gap(
                **test.name(),
                side=part.name,
                a=was,
                b=now,
                reason=lacking.reason if lacking else None,
                regression=was == "ok" and now not in excused,
            )


def _state(row: Result | None, value: float | None) -> str:
    if row is None:
        return "absent"
    if row.status != "ok" or value:
        return row.status
    return "captured" if row.captured else "no figure"
