"""What a run would hold, and about how long it would take."""

from collections.abc import Sequence

from mangekyo.gpu.selection import Inventory
from mangekyo.measure.options import Budget
from mangekyo.measure.rows import blank_row
from mangekyo.measure.schedule import Case, Rungs
from mangekyo.measure.trial import WINDOW_SECONDS, refusal
from mangekyo.results.document import Result

# Set-up and check, then the usual warm-up and sampling, as measured at the standard sizes.
_SECONDS = {False: (0.15, 0.05, 0.15), True: (0.4, 0.25, 0.45)}
_OPEN_SECONDS = 0.5
_FRAME_SECONDS = {False: 0.003, True: 0.05}


def estimate(
    cases: Sequence[Case], inventory: Inventory, budget: Budget
) -> tuple[list[Result], float]:
    rungs, rows = Rungs(), []
    seconds = _OPEN_SECONDS * len({case.route.adapter for case in cases})
    for case in cases:
        test, route = case
        reason = refusal(test, route.backend)
        reason = reason or (None if route.adapter else inventory.why_not(route.backend))
        status = "unsupported" if reason else "ok"
        rows.append(blank_row(test, route, rungs.of(case), status=status, reason=reason))
        if not reason:
            software = route.gpu.kind == "software"
            around, warmup, sampling = _SECONDS[software]
            sampling = WINDOW_SECONDS if rows[-1].mode == "window" else sampling
            seconds += around + (warmup if budget.warmup is None else budget.warmup)
            seconds += budget.seconds or (budget.frames or 0) * _FRAME_SECONDS[software] or sampling
    return rows, seconds
