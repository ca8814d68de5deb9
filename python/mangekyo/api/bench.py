"""Measuring."""

import logging
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Unpack

from mangekyo.errors import StoreError, UsageError
from mangekyo.gpu import renderdoc
from mangekyo.gpu.selection import Inventory, select
from mangekyo.home import write_whole
from mangekyo.measure import options as parse
from mangekyo.measure.capture import folder, parse_capture
from mangekyo.measure.options import Options
from mangekyo.measure.survey import Survey
from mangekyo.measure.worker import Stopped
from mangekyo.names import api_title
from mangekyo.results import store
from mangekyo.results.document import Result, Run
from mangekyo.results.lookup import Lookup

if TYPE_CHECKING:
    from mangekyo.measure.schedule import Case

_log = logging.getLogger(__name__)


class Progress(NamedTuple):
    done: int
    total: int
    doing: str
    run: Run
    """With the rows that have finished."""
    picture: bytes | None = None
    """The PNG of the row that has just finished, if pictures were asked for."""


class DryRun(NamedTuple):
    cases: list[Result]
    """Rows with no figures yet."""
    seconds: float
    """A rough estimate."""


@contextmanager
def _planned(options: Options) -> "Iterator[tuple[Survey, Inventory, list[Case]]]":
    parse.check_options(options)
    gpu = "all" if options.get("run_all") else options.get("gpu")
    choice = parse.choice_of(
        gpu, options.get("backend"), options.get("driver"), bool(options.get("warp"))
    )
    capture = parse_capture(options.get("capture"))
    # Workers start up while the rest of the options are read, which needs NumPy.
    with Survey() as survey:
        from mangekyo.measure.cases import tests_like, tests_of
        from mangekyo.measure.partners import paired_cases, shared_tests
        from mangekyo.measure.schedule import cases_of

        like = options.get("like")
        earlier = None if like is None else Lookup().load(like)
        make = tests_of if options.get("multi_gpu") is None else shared_tests
        tests = tests_like(earlier, parse.mode_of(options)) if earlier else make(options)
        if any(test.mode == "window" for test in tests):
            survey.require_display()
        inventory = survey.inventory(parse.timeout_of(options.get("timeout")))
        if earlier and not choice.backends:
            used = {row.backend for row in earlier.results if row.status != "unsupported"}
            choice = choice._replace(backends=[b for b in inventory.backends() if b in used])
        if earlier and not (choice.gpus or choice.driver or choice.warp):
            choice = choice._replace(gpus=_gpus_of(earlier, inventory))
        if capture:
            tests = [replace(test, capture=capture) for test in tests]
            able = [each for each in inventory.backends() if each in renderdoc.BACKENDS]
            choice = choice._replace(backends=choice.backends or able)
        if any(test.multi_gpu for test in tests):
            yield survey, inventory, paired_cases(tests, inventory, choice)
        else:
            yield survey, inventory, cases_of(tests, select(inventory, choice))


def _gpus_of(run: Run, inventory: Inventory) -> list[str]:
    """The indexes of the GPUs that a run used, if they are all here. Otherwise none."""
    if any("multi_gpu" in row.params for row in run.results):
        return []
    here = {(gpu.index, gpu.name) for gpu in inventory.gpus}
    here |= {(gpu.index, each.name) for gpu in inventory.gpus for each in gpu.adapters}
    used = dict.fromkeys((row.device.index, row.device.name) for row in run.results)
    return list(dict.fromkeys(str(index) for index, _ in used)) if used.keys() <= here else []


def dry_run(**options: Unpack[Options]) -> DryRun:
    """What `bench` would measure with these options."""
    from mangekyo.measure.estimate import estimate

    budget, repeats = parse.budget_of(options), parse.repeats_of(options)
    with _planned(options) as (_, inventory, cases):
        rows, seconds = estimate(cases, inventory, budget)
        return DryRun(rows, repeats * seconds)


def bench(
    *,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    stop: threading.Event | None = None,
    pictures: bool = False,
    **options: Unpack[Options],
) -> Run:
    """Measures, checks and saves. The options are the command line's: `particles="1M,16M"`.

    A row that fails says so in its `status`. Setting `stop` ends the run with the rows so far, and
    so does KeyboardInterrupt, which is raised again. If the run cannot be saved, the StoreError
    holds it as `run`.
    """
    began = time.perf_counter()
    budget, repeats = parse.budget_of(options), parse.repeats_of(options)
    timeout, screenshot = parse.timeout_of(options.get("timeout")), parse.screenshot_of(options)
    with _planned(options) as (survey, inventory, cases):
        from mangekyo.measure.rows import merge_repeats
        from mangekyo.measure.schedule import Schedule

        run = new_run(options.get("label"))
        saver = Saver(run, began, options.get("save", True))
        schedule = Schedule(survey, inventory, cases, budget, timeout)
        schedule.pictures, schedule.stop = pictures or screenshot is not None, stop
        measured: dict[int, dict[int, Result]] = defaultdict(dict)
        merged: dict[int, Result] = {}
        shots: dict[int, Path] = {}
        done, total = 0, repeats * len(cases)
        schedule.on_start = lambda case: on_progress(Progress(done, total, _title(case), run))
        try:
            for repeat in range(repeats):
                for at, row, png in schedule.one_pass():
                    done += repeat not in measured[at]
                    measured[at][repeat] = row
                    merged[at] = merge_repeats(list(measured[at].values()))
                    run.results = [merged[index] for index in sorted(merged)]
                    saver.save_if_cheap()
                    for name in row.captures:
                        _log.warning("Wrote %s", folder() / name)
                    if png and screenshot and at not in shots:
                        shots[at] = _write_screenshot(screenshot, png, row, len(shots))
                    on_progress(Progress(done, total, _title(cases[at]), run, png))
            run.interrupted = False
        except Stopped:
            run.interrupted = done < total
        finally:
            saver.save()
    return run


def _title(case: "Case") -> str:
    name = " ".join(filter(None, (case.test.name, case.test.variant, case.test.library)))
    return f"{name} on {api_title(case.route.backend)}"


def new_run(label: str | None) -> Run:
    from mangekyo.measure.system import describe_system

    try:
        ours = version("mangekyo-gpu")
    except PackageNotFoundError:
        ours = None
    # Bytes that were not text on the command line cannot be stored as they are.
    label = str(label).encode(errors="replace").decode() if label else None
    return Run(label=label, source_version=ours, system=describe_system(), interrupted=True)


class Saver:
    """Saves as rows finish, so that a kill loses none."""

    def __init__(self, run: Run, began: float, wanted: bool) -> None:
        self._run, self._began, self._wanted = run, began, wanted
        self._due = 0.0

    def save(self) -> None:
        self._run.seconds = round(time.perf_counter() - self._began, 3)
        if self._wanted and self._run.results:
            try:
                store.save(self._run)
            except StoreError as error:
                error.run = self._run
                raise

    def save_if_cheap(self) -> None:
        """A run of very many rows is saved less often, so that saving stays a small part of it."""
        if (now := time.perf_counter()) >= self._due or len(self._run.results) < 500:
            with suppress(StoreError):  # the last save reports it
                self.save()
            self._due = now + 20 * (time.perf_counter() - now)


def _write_screenshot(path: Path, png: bytes, row: Result, earlier: int) -> Path:
    """The first picture gets the name that was given. Later ones add what they show."""
    if earlier:
        words = re.sub(r"[^\w-]", "_", f"{earlier + 1}-{row.workload}-{row.backend}")
        path = path.with_stem(f"{path.stem}-{words}")
    try:
        write_whole(path, png)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    _log.warning("Wrote %s (%s on %s)", path, row.workload, api_title(row.backend))
    return path
