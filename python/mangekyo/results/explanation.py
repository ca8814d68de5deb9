"""A comparison in words: the answer, the noise allowed for, and why runs do not compare."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median

from mangekyo.names import api_title
from mangekyo.results.comparison import Change, Gap, Side
from mangekyo.results.document import Result
from mangekyo.results.likeness import SETTINGS
from mangekyo.results.metrics import Metric
from mangekyo.results.noise import BUSY, Error
from mangekyo.results.pairing import Part
from mangekyo.results.titles import param_text, test_name
from mangekyo.text import counted, printable

_FIRST_REPEAT = 5
_MOST_REPEATS = 50


def change_text(ratio: float) -> str:
    """`+1.2%`, or `3.4x` where a percentage would be hard to read."""
    if ratio >= 2:
        return f"{ratio:,.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"
    if ratio < 0.01:
        return f"1/{1 / ratio:,.0f}"
    percent = 100 * (ratio - 1)
    return f"{percent:+z.{2 if abs(percent) < 1 else 1}f}%"


def answer(
    sides: Sequence[Side], rows: Sequence[Change], gaps: Sequence[Gap], threshold: float
) -> str:
    lost = sum(gap.regression for gap in gaps)
    loss = f"{counted(lost, 'test')} that worked in {sides[0].name} failed or did not run"
    if not rows:
        return f"No figures compare: {loss}."
    sentence = _ranking(sides, rows) if len(sides) > 2 else _duel(sides, rows, threshold)
    return f"{sentence}; {loss}." if lost else f"{sentence}."


def _duel(sides: Sequence[Side], rows: Sequence[Change], threshold: float) -> str:
    a, b = sides
    count = Counter(row.verdict for row in rows)
    tests = counted(len(rows), "test")
    overall = f"{change_text(b.geomean or 1)} overall"
    unclear = f", with {count['unclear']} unclear" if count["unclear"] else ""
    if count["slower"] and count["faster"]:
        mixed = f"slower than {a.name} in {count['slower']} and faster in {count['faster']}"
        return f"{b.name} is {mixed} of {tests}{unclear} ({overall})"
    for word in ("slower", "faster"):
        if count[word]:
            changed = [row for row in rows if row.verdict == word]
            most = max(changed, key=lambda row: abs(math.log(row.ratio)))
            largest = f"most in {most.title}, {change_text(most.ratio)}; " if len(rows) > 1 else ""
            share = f"in {count[word]} of {tests}{unclear}"
            return f"{b.name} is {word} than {a.name} {share} ({largest}{overall})"
    if not count["same"]:
        return f"It is unclear whether {b.name} differs from {a.name} ({overall}, in {tests})"
    same = f"the same as {a.name}, within {threshold:g}%"
    return f"{b.name} is {same}, in {count['same']} of {tests}{unclear} ({overall})"


def _ranking(sides: Sequence[Side], rows: Sequence[Change]) -> str:
    best = max(sides, key=lambda side: (side.geomean or 0, side.wins))
    if all(row.verdict in ("same", "unclear") for row in rows):
        return f"No other side clearly differs from {sides[0].name}"
    wins = counted(best.wins, "win")
    if best.geomean is None:
        return f"No test is on all {len(sides)} sides; {best.name} has the most wins, {best.wins}"
    if best is sides[0]:
        return f"The baseline, {best.name}, leads the {len(sides)} overall, with {wins}"
    lead = f"{change_text(best.geomean)} against {sides[0].name}"
    return f"{best.name} leads the {len(sides)} overall ({lead}), with {wins}"


def noise_notes(errors: Sequence[Error]) -> Iterator[str]:
    floors = defaultdict(list)
    for deviation, applies_to in sorted({error.floor for error in errors if error.floor}):
        floors[applies_to].append(deviation)
    if floors:
        each = "; ".join(f"{_span(sizes)} for {what}" for what, sizes in floors.items())
        yield f"Intervals include a floor for the noise between processes: {each}."
    if any(error.floor is None for error in errors):
        yield "Repeated rows use the noise that their own processes showed."
    if (most := max((error.contention for error in errors), default=0)) > BUSY:
        yield f"Intervals allow for other programs, which took up to {most:.0%} of the CPU."


def _span(shares: Sequence[float]) -> str:
    ends = (round(100 * share, 1 if share < 0.1 else 0) for share in (min(shares), max(shares)))
    return " to ".join(f"{end:g}%" for end in dict.fromkeys(ends))


def what_would_settle(
    unclear: Sequence[tuple[Change, Error, Error]], metric: Metric, threshold: float, imported: bool
) -> str:
    widths = [math.log(row.interval[1] / row.ratio) for row, _, _ in unclear]
    widest = max(max(row.interval[1] - 1, 1 - row.interval[0]) for row, _, _ in unclear)
    looser = f"ask a coarser question (--threshold {math.ceil(100 * widest)})"
    coarser = f", or {looser}" if widest < 0.5 else ""
    start = f"To settle the {counted(len(unclear), 'unclear row')}"
    if imported:
        return f"{start}, run the tool again on both sides and see if the changes recur{coarser}."
    if median(max(a.contention, b.contention) for _, a, b in unclear) > BUSY:
        return f"{start}, stop other programs and measure with `bench --repeat {_FIRST_REPEAT}`."
    if metric.name != "score":
        return f"{start}, compare the scores of runs made with --repeat {_FIRST_REPEAT}{coarser}."
    if any(a.floor or b.floor for _, a, b in unclear):
        return f"{start}, measure both sides with `bench --repeat {_FIRST_REPEAT}`{coarser}."
    # An interval narrows with the root of the count, and must get clear of 1 or of the threshold.
    needs = []
    for (row, a, b), width in zip(unclear, widths, strict=True):
        change = abs(math.log(row.ratio))
        room = change if change > threshold / 100 else threshold / 100 - change
        processes = min(a.processes, b.processes)
        needs.append(max(processes + 2, processes * (width / max(room, 1e-6)) ** 2))
    enough = math.ceil(median(needs))
    if min(min(a.processes, b.processes) for _, a, b in unclear) < _FIRST_REPEAT:
        enough = min(enough, 2 * _FIRST_REPEAT)  # So few repeats make a poor estimate.
    if enough > _MOST_REPEATS:
        return f"{start}, measure on a quieter machine{coarser}."
    return f"{start}, measure both sides with `bench --repeat {enough}`{coarser}."


def nothing_in_common(parts: Sequence[Part], metric: Metric) -> str:
    first = parts[0]
    names = printable(" and ".join(part.name for part in parts))
    like = (
        f"`mangekyo bench --like {first.run.id}` repeats the first run's tests."
        if first.run.source == "mangekyo"
        else "Run the same tests on both sides; `mangekyo bench --like RUN` repeats Mangekyo's own."
    )
    return f"{names} have no row in common: {printable(_obstacle(parts, metric))}. {like}"


def _obstacle(parts: Sequence[Part], metric: Metric) -> str:
    usable = [[row for row in part.rows if metric.value(row)] for part in parts]
    for part, rows in zip(parts, usable, strict=True):
        if not part.rows:
            return f"{part.name} has no rows to compare"
        if not rows and any(row.captured for row in part.rows):
            return f"{part.name} was captured under a frame debugger, which spoils its times"
        if not rows:
            return f"no row of {part.name} has a {metric.title}"
    ours, theirs = usable[:2]
    shared = {row.workload for row in ours} & {row.workload for row in theirs}
    if not shared:
        return "; ".join(
            f"{part.name} has {_some(sorted({row.workload for row in rows}))}"
            for part, rows in zip(parts[:2], usable[:2], strict=True)
        )
    a = next(row for row in ours if row.workload in shared)
    unlike = min((_unlike(a, b, metric) for b in theirs if b.workload == a.workload), key=len)
    if not unlike:
        return "they ran on different GPUs (--by gpu sets one against another)"
    said = "; ".join(text for text, _ in unlike)
    axes = {axis for _, axis in unlike}
    if "library" in axes:
        axes = {"library"}
    hint = f" (--by {axis} lets that differ)" if len(axes) == 1 and (axis := axes.pop()) else ""
    return f"in {test_name(a)}, {said}{hint}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _unlike(a: Result, b: Result, metric: Metric) -> list[tuple[str, str | None]]:
    """Each thing that keeps two rows apart, with the `--by` that would let it differ."""
    facts: list[tuple[str, object, object, str | None]] = [
        ("the library", a.library, b.library, "library"),
        ("the variant", a.variant, b.variant, "variant"),
        ("the workload's version", a.version, b.version, None),
        ("the unit", a.unit, b.unit, None),
        ("the API", api_title(a.backend), api_title(b.backend), "backend"),
        ("the mode", metric.key(a).mode, metric.key(b).mode, "mode"),
    ]
    for name in {**a.params, **b.params}:
        texts = [param_text("", r.params[name])[1:] if name in r.params else None for r in (a, b)]
        axis = "size" if name not in SETTINGS else name if name != "vsync" else None
        facts.append((name, texts[0], texts[1], axis))
    return [
        (f"{what} is {x or 'none'} against {y or 'none'}", axis)
        for what, x, y, axis in facts
        if x != y
    ]
