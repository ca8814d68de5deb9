"""The speeds that `check` measures, and what a baseline says of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace as changed

from mangekyo.errors import UsageError
from mangekyo.measure.cases import Test, tests_like, tests_of
from mangekyo.measure.options import Options
from mangekyo.results.document import DeviceInfo, Result
from mangekyo.results.gpu_names import model_words
from mangekyo.results.health import Figure, NotACheck, read_check
from mangekyo.results.likeness import gpu_model
from mangekyo.results.lookup import Lookup, RunLike
from mangekyo.results.titles import params_text, test_name


class Speed(NamedTuple):
    usual: Options
    bound: str
    """The hardware's limit that it is held to."""
    stands_in: Callable[[Result], bool]
    """Whether a baseline's row measures the same thing."""


SPEEDS = {
    "bandwidth": Speed(
        {"workload": "bandwidth", "variant": "triad"},
        "memory",
        lambda row: row.workload in ("bandwidth", "stream"),
    ),
    "flops": Speed(
        {"workload": "synthpeak", "precision": "fp32"},
        "fp32",
        lambda row: (row.workload, row.variant) == ("synthpeak", "fp32"),
    ),
}


def usual_tests() -> dict[str, Test]:
    return {name: tests_of({**each.usual, "headless": True})[0] for name, each in SPEEDS.items()}


def figure_of(row: Result) -> Figure:
    assert row.score
    sizes = {k: v for k, v in row.params.items() if k not in ("flights", "vsync", "resolution")}
    test = f"{test_name(row)} v{row.version} {params_text(sizes)}"
    return Figure(value=row.score, unit=row.unit, test=test, backend=row.backend)


def _is_scored(row: Result) -> bool:
    plain = row.params.get("memory") == "device" and "multi_gpu" not in row.params
    return bool(row.score) and plain and not row.library and not row.captured


class Baseline:
    """The speeds of GPUs that are known to be good: from a run, or from an earlier check's file."""

    def __init__(self, given: RunLike) -> None:
        self._figures: list[tuple[DeviceInfo, Figure]] = []
        self._tests: list[tuple[DeviceInfo, str, Test]] = []
        if not self._read_check(given):
            run = Lookup().load(given)
            for row in filter(_is_scored, run.results if run.source == "mangekyo" else []):
                for name in (name for name, each in SPEEDS.items() if each.stands_in(row)):
                    [test] = tests_like(changed(run, results=[row]), "headless")
                    self._figures.append((row.device, figure_of(row)))
                    self._tests.append((row.device, name, test))
        if not self._figures:
            raise UsageError(
                "--baseline has no figure of bandwidth, stream or synthpeak fp32: "
                "give a run of `mangekyo check` or `mangekyo bench`"
            )

    def _read_check(self, given: RunLike) -> bool:
        if not isinstance(given, str | Path) or Path(given).suffix.casefold() != ".json":
            return False
        try:
            check = read_check(Path(given))
        except NotACheck:
            return False
        self._figures = [(gpu.device, f) for gpu in check.gpus for f in gpu.figures.values()]
        return True

    def tests_for(self, devices: Sequence[DeviceInfo]) -> dict[str, Test]:
        """What to measure on a GPU, which each of its drivers may give a name of its own."""
        tests = usual_tests()
        for name, usual in tests.items():
            ran = [t for d, n, t in self._tests if n == name and _same_model(d, devices)]
            if ran:
                # A sweep's largest size is the one that is least served from cache.
                tests[name] = max(
                    ran,
                    key=lambda t: (replace(t, ladder=usual.ladder) == usual, t.standard, t.ladder),
                )
        return tests

    def covers(self, devices: Sequence[DeviceInfo]) -> bool:
        return any(_same_model(device, devices) for device, _ in self._figures)

    def models(self) -> list[str]:
        return list(dict.fromkeys(gpu_model(device) for device, _ in self._figures))

    def best(self, rows: Sequence[Result]) -> float | None:
        """For the test of these rows: through their APIs, or else through any."""
        tests, devices = {figure_of(row).test for row in rows}, [row.device for row in rows]
        found = [f for d, f in self._figures if f.test in tests and _same_model(d, devices)]
        apis = {row.backend for row in rows}
        return max(
            (f.value for f in [f for f in found if f.backend in apis] or found), default=None
        )


def _same_model(device: DeviceInfo, others: Iterable[DeviceInfo]) -> bool:
    return any(model_words(gpu_model(device)) == model_words(gpu_model(o)) for o in others)
