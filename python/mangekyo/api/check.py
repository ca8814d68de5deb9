"""Whether this machine's GPUs, or a fleet's, are healthy."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from mangekyo.api.bench import new_run
from mangekyo.errors import StoreError, Unsupported
from mangekyo.gpu.selection import Choice, Inventory
from mangekyo.gpu.sensors.sysfs import cards_on_the_bus
from mangekyo.health.choices import TESTS
from mangekyo.health.team import distinct, routes_by_gpu
from mangekyo.home import require_writable, write_whole
from mangekyo.measure.options import Seconds, Several, choice_of, timeout_of
from mangekyo.measure.survey import CRASHED, Survey
from mangekyo.names import choose
from mangekyo.quantities import listed, parse_count
from mangekyo.report.junit import check_junit, fleet_junit
from mangekyo.results import store
from mangekyo.results.fleet import Fleet, read_fleet
from mangekyo.results.health import Check, Finding, count_cards, worst
from mangekyo.results.hosts import Hosts
from mangekyo.results.lookup import RunLike

if TYPE_CHECKING:
    from mangekyo.health.checkup import Checkup

PathLike = str | os.PathLike[str]

_MOST_GPUS = 4096
_log = logging.getLogger(__name__)


class CheckProgress(NamedTuple):
    done: int
    total: int
    doing: str
    check: Check
    """It is filled in when the tests end, or are stopped."""


def check(
    *,
    gpu: Several = None,
    backend: Several = None,
    driver: str | None = None,
    baseline: RunLike | None = None,
    expect_gpus: int | str | None = None,
    skip: Several = None,
    timeout: Seconds = None,
    node: str | None = None,
    output: PathLike | None = None,
    junit: PathLike | None = None,
    label: str | None = None,
    save: bool = True,
    on_progress: Callable[[CheckProgress], None] = lambda progress: None,
    stop: threading.Event | None = None,
) -> Check:
    """Tests every GPU, and gives each PASS, FAIL or UNKNOWN. The options are the command line's.

    Setting `stop` ends it with what is known so far, and so does KeyboardInterrupt, which is raised
    again once the files are written. If one cannot be, the StoreError holds the check as `run`.
    """
    began, run = time.perf_counter(), new_run(label)
    choice, patience = choice_of(gpu, backend, driver), timeout_of(timeout)
    expected = _expected(expect_gpus)
    skipped = [choose("test for --skip", name, TESTS[1:]) for name in listed(skip)]
    host = (node or "").strip().encode(errors="replace").decode() or run.system.host or "unknown"
    document = Check(
        id=run.id, host=host, started=run.started, verdict="UNKNOWN", system=run.system, gpus=[]
    )
    json_path, junit_path = _writable(_output_path(output, document)), _writable(junit)
    with Survey() as survey:
        from mangekyo.health.checkup import Checkup, Site, check_all
        from mangekyo.health.speeds import Baseline

        known = None if baseline is None else Baseline(baseline)
        inventory = survey.inventory(patience)
        document.findings = _about_the_machine(inventory, choice, expected)
        try:
            chosen = routes_by_gpu(inventory, choice)
        except Unsupported as error:
            chosen = []
            document.findings.append(Finding("drivers", "UNKNOWN", " ".join(str(error).split())))
        checkups = [Checkup(routes, known, skipped, patience) for routes in chosen]
        halt = threading.Event()
        try:
            on_progress(_progress(checkups, document))
            site = Site(survey, inventory, halt)
            check_all(checkups, site, stop, lambda: on_progress(_progress(checkups, document)))
        finally:
            document.interrupted = run.interrupted = halt.is_set()
            document.seconds = run.seconds = round(time.perf_counter() - began, 3)
            document.gpus = [each.conclude(checkups) for each in checkups]
            document.verdict = worst(
                [f.verdict for f in document.findings] + [g.verdict for g in document.gpus]
            )
            run.results = [row for each in checkups for row in each.rows]
            try:
                if save and run.results:
                    store.save(run)
            except StoreError as error:  # the verdict matters more than the history
                _log.warning("%s", error)
            _write(json_path, msgspec.json.encode(document), document)
            _write(junit_path, check_junit(document), document)
    return document


def check_fleet(
    folder: PathLike,
    *,
    expect_nodes: Hosts | None = None,
    expect_gpus: int | str | None = None,
    junit: PathLike | None = None,
) -> Fleet:
    """Summarises the checks in a folder.

    `expect_nodes` is a list such as `gpu[001-500]`, or a file. By default it is the folder's
    `expected-nodes.txt`, if there is one.
    """
    junit_path = _writable(junit)
    fleet = read_fleet(Path(folder).expanduser(), expect_nodes, _expected(expect_gpus))
    if junit_path:
        _write(junit_path, fleet_junit(fleet), fleet)
    return fleet


def _expected(gpus: int | str | None) -> int | None:
    return None if gpus is None else parse_count(gpus, "--expect-gpus", _MOST_GPUS)


def _about_the_machine(inventory: Inventory, choice: Choice, expected: int | None) -> list[Finding]:
    findings = [
        Finding("drivers", "FAIL", reason)
        for backend, reason in inventory.missing.items()
        if CRASHED in reason and backend in (choice.backends or [backend])
    ]
    kinds = [gpu.kind for gpu in distinct(inventory.gpus)]
    if expected:
        findings.append(count_cards(kinds, expected))
    # A software device must not pass in the place of a card whose driver is broken.
    if set(kinds) == {"software"} and not choice.gpus and (cards := cards_on_the_bus()):
        reason = f"no API reaches the card at {', '.join(cards)}: see `mangekyo devices`"
        findings.append(Finding("drivers", "UNKNOWN", reason))
    return findings


def _progress(checkups: "Sequence[Checkup]", document: Check) -> CheckProgress:
    doing = dict.fromkeys(each.doing for each in checkups if each.doing in TESTS)
    done = sum(each.done for each in checkups)
    return CheckProgress(done, len(TESTS) * len(checkups), ", ".join(doing), document)


def _output_path(output: PathLike | None, document: Check) -> Path | None:
    """In a folder, a name that no other node or check has."""
    if output is None:
        return None
    path = Path(output).expanduser()
    if path.suffix.casefold() == ".json" and not path.is_dir():
        return path
    host = re.sub(r"[^A-Za-z0-9.-]|^\.", "_", document.host)[:100]
    return path / f"{host}-{document.id}.json"


def _writable(given: PathLike | None) -> Path | None:
    if given is None:
        return None
    require_writable(path := Path(given).expanduser())
    return path


def _write(path: Path | None, content: bytes, document: Check | Fleet) -> None:
    try:
        if path:
            write_whole(path, content)
    except OSError as cause:
        error = StoreError(f"cannot write {path}: {cause.strerror}")
        error.run = document
        raise error from cause
