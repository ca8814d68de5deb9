"""Loading GPUs for a long time."""

import math
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from mangekyo.api.bench import Saver, new_run
from mangekyo.errors import UsageError
from mangekyo.gpu.sensors import Monitor
from mangekyo.health.choices import DEFAULT_BURN_SECONDS, DEFAULT_CELSIUS, LOADS
from mangekyo.health.team import routes_by_gpu, together
from mangekyo.measure.options import Seconds, Several, choice_of, timeout_of
from mangekyo.measure.survey import Survey
from mangekyo.names import choose
from mangekyo.quantities import parse_seconds
from mangekyo.results.document import Run

if TYPE_CHECKING:
    from mangekyo.health.burner import Burning

_SAVE_SECONDS = 10.0
_CELSIUS_RANGE = (20, 120)


class BurnProgress(NamedTuple):
    gpus: "list[Burning]"
    seconds: float
    """How long each is to burn."""
    run: Run
    """As it was last saved."""


def burn(
    *,
    time: Seconds = None,
    load: str | None = None,
    max_temp: float | str | None = None,
    gpu: Several = None,
    backend: Several = None,
    driver: str | None = None,
    timeout: Seconds = None,
    label: str | None = None,
    save: bool = True,
    on_progress: Callable[[BurnProgress], None] = lambda progress: None,
    stop: threading.Event | None = None,
) -> Run:
    """Loads every GPU at once and checks each frame. The options are the command line's.

    The run has a row for each GPU, whose `status` is `ok` if it passed. It is saved as it goes.
    Setting `stop` ends it with what there is, and so does KeyboardInterrupt, which is raised again.
    """
    seconds = DEFAULT_BURN_SECONDS if time is None else parse_seconds(time, "--time")
    loads = LOADS[choose("load", "auto" if load is None else load, LOADS)]
    celsius, patience, choice = (
        _celsius(max_temp),
        timeout_of(timeout),
        choice_of(gpu, backend, driver),
    )
    run = new_run(label)
    saver = Saver(run, _now(), save)
    with Survey() as survey:
        from mangekyo.health.burner import Burner, Heat, rows_of

        heat, halt = Heat(loads, seconds, celsius, patience), threading.Event()
        chosen = routes_by_gpu(survey.inventory(patience), choice)
        burners = [Burner(routes, heat, Monitor(routes[0].gpu)) for routes in chosen]
        saved = _now()

        def tick() -> None:
            nonlocal saved
            if _now() - saved > _SAVE_SECONDS:  # a burn may take the whole machine down
                saved, run.results = _now(), rows_of(burners)
                saver.save_if_cheap()
            on_progress(BurnProgress([each.now() for each in burners], seconds, run))

        try:
            tick()
            tasks = [partial(each.run, survey.take_worker, halt) for each in burners]
            together(tasks, halt, stop, tick)
        finally:
            run.results, run.interrupted = rows_of(burners), halt.is_set()
            saver.save()
    return run


def _now() -> float:
    return time.perf_counter()


def _celsius(given: float | str | None) -> float:
    if given is None:
        return DEFAULT_CELSIUS
    try:
        celsius = float(str(given).upper().rstrip("°C "))
    except ValueError:
        celsius = math.nan
    low, high = _CELSIUS_RANGE
    if not low <= celsius <= high:
        raise UsageError(f"--max-temp takes degrees Celsius, {low} to {high}, not {str(given)!r}")
    return celsius
