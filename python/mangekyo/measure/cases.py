"""Turns options into the list of tests to run. It touches no GPU."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from msgspec import structs

from mangekyo.errors import UsageError
from mangekyo.gpu.buffer import Memory
from mangekyo.gpu.device import DEFAULT_RESOLUTION
from mangekyo.gpu.facts import Adapter
from mangekyo.measure.capture import Capture
from mangekyo.measure.options import Options, flag, flights_of, mode_of, parse_resolution
from mangekyo.names import choose
from mangekyo.quantities import listed
from mangekyo.results.document import Mode, Result, Run
from mangekyo.text import printable
from mangekyo.workloads import catalogue
from mangekyo.workloads.base import Params, Setup, Size, SizeOption, Workload
from mangekyo.workloads.sharing import Sharing

MAX_TESTS = 10_000
PRECISIONS = ("fp32", "fp16", "fp64", "int32")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Test:
    """What one row measures, whatever the GPU and the API."""

    __test__ = False

    name: str
    path: Path | None
    """The file of a user's workload."""
    variant: str | None
    precision: str | None
    ladder: tuple[Size, ...]
    """A size that the user gave usually stands alone."""
    standard: bool
    library: str | None = None
    mode: Mode = "offscreen"
    flights: int = 2
    memory: Memory = "device"
    vsync: bool = False
    capture: Capture | None = None
    resolution: tuple[int, int] = DEFAULT_RESOLUTION
    multi_gpu: Sharing | None = None
    partner: Adapter | None = None
    """The second GPU of a multi-GPU case."""

    @property
    def workload(self) -> Workload:
        return catalogue.load(self.name, self.path)

    def setup(self, rung: int, draws: bool = False) -> Setup:
        return Setup(self.ladder[rung], self.variant, self.precision, self.library, draws)

    def params(self, rung: int) -> Params:
        params = self.workload.params(self.setup(rung))
        params |= {"memory": self.memory, "flights": self.flights, "vsync": self.vsync}
        if self.workload.draws != "never":
            params["resolution"] = "{}x{}".format(*self.resolution)
        if self.multi_gpu:
            params["multi_gpu"] = self.multi_gpu
        return params


def _pick(what: str, typed: Sequence[str], offers: Sequence[Sequence[str]]) -> list[list[str]]:
    """For each workload, those of its offers that were asked for."""
    valid = list(dict.fromkeys(name for offer in offers for name in offer))
    if typed and not valid:
        raise UsageError(f"--{what} fits none of the chosen workloads")
    names = [choose(what, name, [*valid, "all"]) for name in typed]
    return [
        list(offer) if "all" in names else [name for name in names if name in offer]
        for offer in offers
    ]


def _require_fit(options: Options, workloads: Sequence[Workload]) -> None:
    taken = {workload.size_option for workload in workloads}
    for option in get_args(SizeOption):
        if options.get(option) is not None and option not in taken:
            users = [w.name for w in catalogue.built_in().values() if w.size_option == option]
            raise UsageError(
                f"{flag(option)} fits none of the chosen workloads, which take "
                f"{', '.join(map(flag, sorted(taken)))}: it is for {', '.join(users)}"
            )
    if all(workload.draws == "never" for workload in workloads):
        for option in ("window", "resolution", "screenshot"):
            if options.get(option):
                raise UsageError(f"{flag(option)} fits none of the chosen workloads: none draws")


def _kinds(options: Options) -> Iterator[Test]:
    """Each workload, variant, precision and size."""
    found = {
        workload.name: (workload, path)
        for name in listed(options.get("workload")) or ["core"]
        for workload, path in catalogue.find(name)
    }
    workloads = [workload for workload, _ in found.values()]
    _require_fit(options, workloads)
    variants = _pick("variant", listed(options.get("variant")), [w.variants for w in workloads])
    precisions = _pick(
        "precision",
        listed(options.get("precision")),
        [w.precisions or [v for v in w.variants if v in PRECISIONS] for w in workloads],
    )
    for (workload, path), named, precise in zip(found.values(), variants, precisions, strict=True):
        if precise and not workload.precisions:  # the precision is its variant
            if named and not set(named) & set(precise):
                raise UsageError(f"--variant clashes with --precision for {workload.name}")
            named, precise = [each for each in precise if not named or each in named], []
        texts = listed(options.get(workload.size_option))
        fits = {text: workload.variants_at(text, named) for text in texts}
        sized = list(dict.fromkeys(name for names in fits.values() for name in names))
        ways: Sequence[str | None] = (
            sized or named or workload.default_variants or workload.variants
        )
        types: Sequence[str | None] = precise or workload.precisions[:1]
        for variant, precision in itertools.product(ways or [None], types or [None]):
            given = [
                workload.rungs(size)
                for text in texts
                if variant is None or variant in fits[text]
                for size in workload.parse_size(text, variant, precision)
            ]
            for ladder in given or workload.ladders(variant, precision):
                yield Test(workload.name, path, variant, precision, tuple(ladder), not given)


def _with_vendors(tests: list[Test]) -> list[Test]:
    named: dict[object, Test] = {}
    for test in tests:
        named[test] = test
        if library := test.workload.library(test.variant):
            # One routine stands beside a whole ladder of variants.
            kind = test.workload.problem(test.variant)
            key = (test.name, library, kind, test.precision, test.ladder)
            named.pop(key, None)
            named[key] = replace(test, library=library)
    if len(named) == len(tests):
        raise UsageError("--vendor fits none of the chosen workloads: no routine matches them")
    return list(named.values())


def tests_of(options: Options) -> list[Test]:
    kinds = list(dict.fromkeys(_kinds(options)))
    resolutions = [parse_resolution(text) for text in listed(options.get("resolution"))]
    flights = flights_of(options)
    if len(kinds) * len(flights) * max(len(resolutions), 1) > MAX_TESTS:
        raise UsageError(f"a sweep has at most {MAX_TESTS:,} tests")
    tests = [
        replace(
            kind,
            mode=mode_of(options) or "offscreen",
            flights=in_flight,
            memory="host" if options.get("host_memory") else "device",
            vsync=bool(options.get("vsync")) and kind.workload.draws != "never",
            resolution=resolution,
        )
        for kind in (_with_vendors(kinds) if options.get("vendor") else kinds)
        for resolution in (kind.workload.draws != "never" and resolutions) or [DEFAULT_RESOLUTION]
        for in_flight in flights
    ]
    return list(dict.fromkeys(tests))


def tests_like(run: Run, mode: Mode | None) -> list[Test]:
    """The tests of an earlier run, at the sizes that it really ran."""
    modes = {row.mode for row in run.results}
    drawn: Mode = "window" if "window" in modes else "offscreen"
    ran_in = drawn if drawn in modes else "headless"
    rows = [row for row in run.results if row.status != "unsupported"]
    if run.source != "mangekyo":  # another tool's library gives way to Mangekyo's own kernel
        rows = [structs.replace(row, library=None) for row in rows]
    tests = [_test_like(row, mode or ran_in) for row in rows]
    lacking = sorted({row.workload for row, test in zip(rows, tests, strict=True) if not test})
    why = f"{printable(', '.join(lacking))} is not built in, or not at that version"
    if not any(tests):
        raise UsageError(f"the run {run.id} has no test to repeat" + f": {why}" * bool(lacking))
    if lacking:
        _log.warning("Left out some tests: %s", why)
    return list(dict.fromkeys(filter(None, tests)))


def _test_like(row: Result, mode: Mode) -> Test | None:
    workload = catalogue.built_in().get(row.workload)
    size = row.params.get(workload.size_option) if workload else None
    known = workload and (row.variant or "") in (workload.variants or [""])
    if not workload or not known or size is None or row.version != workload.version:
        return None
    precision = str(row.params["precision"]) if "precision" in row.params else None
    [shape] = workload.parse_size(str(size), row.variant, precision)
    for rung in workload.rungs(shape):
        if workload.params(Setup(rung, row.variant, precision)).items() <= row.params.items():
            shape = rung
    return Test(
        row.workload,
        None,
        row.variant,
        precision,
        (shape,),
        standard=any(shape == ladder[0] for ladder in workload.ladders(row.variant, precision)),
        library=row.library,
        mode=mode,
        flights=int(row.params.get("flights", 2)),
        memory="host" if row.params.get("memory") == "host" else "device",
        vsync=bool(row.params.get("vsync")),
        resolution=parse_resolution(str(row.params.get("resolution", "1280x720"))),
        multi_gpu=next(
            (way for way in get_args(Sharing) if way == row.params.get("multi_gpu")), None
        ),
    )
