"""Which tests `--multi-gpu` means, and which two GPUs run them. It touches no GPU."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from mangekyo.errors import Unsupported, UsageError
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.selection import Choice, Inventory, Route, gpus_named, select
from mangekyo.measure.cases import Test, tests_of
from mangekyo.measure.options import Options
from mangekyo.measure.schedule import Case
from mangekyo.names import choose
from mangekyo.workloads.sharing import Shareable, Sharing

AFR_FLIGHTS = 4


def shared_tests(options: Options) -> list[Test]:
    typed = choose("way for --multi-gpu", str(options.get("multi_gpu")), ("afr", "sfr"))
    sharing: Sharing = "afr" if typed == "afr" else "sfr"
    if sharing == "sfr" and options.get("flights") is not None:
        raise UsageError("--flights clashes with --multi-gpu sfr, which composes frame by frame")
    filled = options.copy()
    filled["workload"] = options.get("workload") or "plasma"
    if options.get("flights") is None:
        filled["flights"] = AFR_FLIGHTS if sharing == "afr" else 1
    tests = tests_of(filled)
    for test in tests:
        if not isinstance(workload := test.workload, Shareable):
            raise UsageError(
                f"--multi-gpu cannot share {test.name}: use plasma, or stream with sfr"
            )
        if sharing == "afr" and not workload.stateless:
            raise UsageError(
                f"--multi-gpu afr cannot run {test.name}, which has state: each frame needs the "
                "last, so two GPUs cannot take turns. Use sfr, or plasma"
            )
        if sharing == "afr" and (test.flights < AFR_FLIGHTS or test.flights % 2):
            raise UsageError(f"--multi-gpu afr needs an even --flights of {AFR_FLIGHTS} or more")
    return [replace(test, multi_gpu=sharing) for test in tests]


def paired_cases(tests: Sequence[Test], inventory: Inventory, choice: Choice) -> list[Case]:
    """Through each API that reaches both GPUs. By default they are the best two that one does."""
    named = [gpu for text in choice.gpus for gpu in gpus_named(text, inventory.gpus)]
    if choice.gpus and len({gpu.index for gpu in named}) != 2:
        raise UsageError("--multi-gpu takes two GPUs, as in --gpu 0,1: see `mangekyo devices`")
    routes = select(inventory, choice._replace(gpus=choice.gpus or ["all"]))
    for first, second in combinations(named or inventory.gpus, 2):
        if not named and (first.kind == "software") != (second.kind == "software"):
            continue
        cases = [
            Case(replace(test, partner=partner), route)
            for test in tests
            for route in routes
            if route.gpu is first and (partner := _partner(route, routes, second.index))
        ]
        if cases:
            return cases
    raise Unsupported("--multi-gpu needs two GPUs that one API reaches: see `mangekyo devices`")


def _partner(route: Route, routes: Sequence[Route], gpu: int) -> Adapter | None:
    """The other GPU through the same API, and the same driver if it has several."""
    if (own := route.adapter) is None:
        return None
    found = [
        r.adapter for r in routes if r.adapter and (r.gpu.index, r.backend) == (gpu, own.backend)
    ]
    return max(found, key=lambda other: other.driver_name == own.driver_name, default=None)
