"""What the rows say, in plain sentences: the answer first, then what should be known about it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import geometric_mean, median

from mangekyo.report.page.model import Finding, Tone
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.report.terminal import number
from mangekyo.results.explanation import change_text
from mangekyo.results.likeness import TestKey
from mangekyo.text import counted

LEVEL = 0.02
"""Closer than this, two APIs count as level."""
NOISY = 0.05
FEWEST_FOR_A_NORM = 5

_NAMED = 3
_LONG = 120
_FAULTS = {"wrong": "gave a wrong result", "failed": "failed", "timeout": "timed out"}


def findings(subject: Subject) -> list[Finding]:
    return [
        *_comparison(subject),
        *_faults(subject),
        *_best_gpu(subject),
        *_best_api(subject),
        *_limits(subject),
        *_libraries(subject),
        *_agreement(subject),
        *_outliers(subject),
        *_cautions(subject),
        *_trust(subject),
    ]


def some(names: Sequence[str], joint: str = ", ", most: int = _NAMED) -> str:
    """A few of them, as a list in a sentence."""
    *others, last = [*names[:most], *([f"{len(names) - most:,} more"] if names[most:] else [])]
    return f"{joint.join(others)} and {last}" if others else last


def _rows(subject: Subject, points: Sequence[Point]) -> str:
    if len(points) == len(subject.scored) > 1 and all(point.score for point in points):
        return "every row"
    names = list(dict.fromkeys(map(subject.name, points)))
    listed = some(names)
    return (
        f"{names[0]} and {len(names) - 1:,} more" if len(listed) > _LONG and names[2:] else listed
    )


def _comparison(subject: Subject) -> Iterator[Finding]:
    if compared := subject.comparison:
        faster = any(row.verdict == "faster" for row in compared.rows)
        yield Finding(compared.summary, "bad" if compared.regressed else "good" if faster else "")
    elif len(subject.runs) == 2 and "comparison" in subject.obstacles:
        yield Finding(subject.obstacles["comparison"], "warn")


def _faults(subject: Subject) -> Iterator[Finding]:
    for status, happened in _FAULTS.items():
        if points := [point for point in subject.every_point if point.row.status == status]:
            reason = (points[0].row.reason or "").partition("\n")[0][:200].rstrip(".")
            why = f" {'The first' if points[1:] else 'The cause'}: {reason}." if reason else ""
            rows = counted(len(points), "row")
            yield Finding(f"{rows} {happened}: {_rows(subject, points)}.{why}", "bad")
    if subject.runs and not subject.scored:
        yield Finding("No row has a score." if subject.points else "There are no rows.", "bad")


def _best_gpu(subject: Subject) -> Iterator[Finding]:
    contests = [
        max(points, key=lambda point: point.merit).gpu
        for points in subject.tests.values()
        if len({point.gpu for point in points}) > 1
    ]
    if contests and not subject.comparison:
        [(gpu, wins)] = Counter(contests).most_common(1)
        tests = counted(len(contests), "test")
        yield Finding(f"{gpu} has the best score in {wins} of the {tests} that several GPUs ran.")


def _is_api(point: Point) -> bool:
    return bool(point.way) and not point.row.library


def _best_api(subject: Subject) -> Iterator[Finding]:
    if subject.comparison and subject.comparison.by == "backend":
        return
    own = (point for points in subject.tests.values() for point in points if _is_api(point))
    systems = grouped(own, lambda point: point.system)
    contests = [(system, ways) for system, points in systems.items() if (ways := _contest(points))]
    # Beside a comparison, the last side is the one that is being judged.
    for system, ways in contests[-1:] if subject.comparison else contests[:_NAMED]:
        shared = set.intersection(*map(set, ways.values()))
        means = {way: geometric_mean(ways[way][key] for key in shared) for way in ways}
        best, *rest = sorted(means, key=lambda way: -means[way])
        level = [way for way in rest if means[way] > (1 - LEVEL) * means[best]]
        behind = [f"{way} by {1 - means[way] / means[best]:.0%}" for way in rest[len(level) :]]
        where = f" on {system}" if subject.several_systems else ""
        lead = f"{best} is the fastest API{where}"
        if level:
            lead = f"{some([best, *level], most=len(ways))} are level{where}, within {LEVEL:.0%},"
        tests = f"{counted(len(shared), 'test')} that {'all' if rest[1:] else 'both'} ran"
        trailing = some(behind, most=len(ways)).replace(" by ", " trails by ", 1) if behind else ""
        yield Finding(f"{lead} over the {tests}." + (f" {trailing}." if behind else ""))


def _contest(points: list[Point]) -> dict[str, dict[TestKey, float]]:
    """Each API's merits, for as many APIs as have a test in common."""
    ways = {
        way: {point.key: point.merit for point in own}
        for way, own in grouped(points, lambda point: point.way).items()
    }
    while len(ways) > 1 and not set.intersection(*map(set, ways.values())):
        del ways[min(ways, key=lambda way: len(ways[way]))]
    return ways if len(ways) > 1 else {}


def _limits(subject: Subject) -> Iterator[Finding]:
    best = []
    for points in subject.tests.values():
        shares = [(p.row.limit.share, p) for p in points if p.row.limit and p.row.limit.certain]
        best += [max(shares, key=lambda pair: pair[0])] if shares else []
    # One test of each unit, so that memory gets a word beside arithmetic.
    units = grouped(best, lambda pair: pair[1].row.unit).values()
    tops = [max(pairs, key=lambda pair: min(pair[0], 0.98)) for pairs in units][:2]
    said = [
        f"{subject.name(p)} reaches {share:.0%} ({number(p.score)} of {number(p.row.limit.peak)} "
        f"{p.row.unit})"
        for share, p in tops
        if p.row.limit
    ]
    if said:
        yield Finding(f"Of the hardware's limit, {', and '.join(said)}.")


def _libraries(subject: Subject) -> Iterator[Finding]:
    ratios: dict[str, list[float]] = {}
    # Every size of a sweep counts, or the largest would speak for all.
    for own in grouped(subject.scored, lambda point: (point.key, point.system)).values():
        ours = max((point.merit for point in own if not point.row.library), default=0)
        for point in own:
            if ours and point.row.library:
                ratios.setdefault(point.row.library, []).append(ours / point.merit)
    if ratios:
        said = [
            f"{geometric_mean(each):.2f}x the speed of {name}"
            + f" ({min(each):.2f}x to {max(each):.2f}x in {len(each)} tests)" * (len(each) > 1)
            for name, each in ratios.items()
        ]
        yield Finding(f"Through their best API, the kernels run at {some(said)}.")


def _agreement(subject: Subject) -> Iterator[Finding]:
    if related := subject.correlation:
        gpus = counted(len(related.rows), "GPU")
        fit = (
            "no line can be fitted" if related.r_squared is None else f"R² {related.r_squared:.3f}"
        )
        yield Finding(f"{related.workload} against 3DMark {related.test}, across {gpus}: {fit}.")


def _outliers(subject: Subject) -> Iterator[Finding]:
    lagging = []
    for points in subject.tests.values():
        for own in grouped(filter(_is_api, points), lambda p: p.system).values():
            best = max(own, key=lambda point: point.merit)
            lagging += [(p.merit / best.merit, p, best) for p in own if p.merit < 0.75 * best.merit]
    if lagging:
        share, point, best = min(lagging, key=lambda each: each[0])
        others = f" In all, {len(lagging)} rows are over a quarter behind their test's best API."
        gap = f"The widest gap: {subject.name(point)} has {share:.0%} of its speed on {best.way}."
        yield Finding(gap + others * (len(lagging) > 1), "warn")

    strays = sorted(_strays(subject), key=lambda stray: stray[0])
    if strays:
        said = [
            f"{subject.name(point)} in {point.run.label or point.run.id} ({change_text(ratio)})"
            for ratio, point in strays
        ]
        rows = counted(len(strays), "row")
        yield Finding(f"Far under the same GPU's usual score, {rows}: {some(said, '; ')}.", "warn")


def _strays(subject: Subject) -> Iterator[tuple[float, Point]]:
    """Over 5% and six median deviations (four standard ones) under the median."""
    for points in subject.histories:
        scored = [point for point in points if point.score]
        if len(scored) >= FEWEST_FOR_A_NORM:
            usual = median(point.merit for point in scored)
            spread = median(abs(point.merit - usual) for point in scored)
            floor = usual - max(NOISY * usual, 6 * spread)
            yield from ((point.merit / usual, point) for point in scored if point.merit < floor)


def _cautions(subject: Subject) -> Iterator[Finding]:
    def caution(what: str, points: list[Point], tone: Tone = "warn") -> list[Finding]:
        return [Finding(f"{what}: {_rows(subject, points)}.", tone)] if points else []

    scored = subject.scored
    sensed = [(point, point.row.sensors) for point in scored if point.row.sensors]
    causes = ", ".join(sorted({cause for _, sensors in sensed for cause in sensors.throttled}))
    yield from caution(f"Throttled by {causes}", [p for p, sensors in sensed if sensors.throttled])
    yield from caution("Another process used the GPU", [p for p, s in sensed if s.shared])
    noisy = [p for p in scored if (ci := p.row.ci95) and ci[1] - ci[0] > 2 * NOISY * p.score]
    yield from caution(f"Uncertain by over {NOISY:.0%}", noisy)
    captured = [point for point in subject.points if point.row.captured]
    yield from caution("Captured by RenderDoc, and so in no chart", captured)
    yield from caution("Under the standard size", [p for p in scored if p.row.reduced], "quiet")
    if any(point.row.device.kind == "software" for point in scored):
        yield Finding("A software driver's rows ran on the CPU, and say nothing of a GPU.", "warn")
    if stopped := [run.label or run.id for run in subject.runs if run.interrupted]:
        yield Finding(f"Stopped before the end: {some(stopped)}.", "warn")


def _trust(subject: Subject) -> Iterator[Finding]:
    checked = sum(point.row.verified for point in subject.scored)
    if checked:
        each = f"all {checked:,} scores" if checked > 1 else "the score"
        if checked < len(subject.scored):
            each = f"{checked:,} of {len(subject.scored):,} scores"
        yield Finding(f"The GPU's output behind {each} matched the CPU's reference.", "good")
    if sources := sorted({point.run.source for point in subject.scored if not point.row.verified}):
        yield Finding(f"Figures from {some(sources)} are not verified by Mangekyo.", "quiet")
