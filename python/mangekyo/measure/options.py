"""The options of `bench`, as they are typed and as they are meant."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from mangekyo.errors import UsageError
from mangekyo.gpu.selection import Choice
from mangekyo.home import require_writable
from mangekyo.names import API_TITLES, choose
from mangekyo.quantities import listed, parse_count, parse_seconds, parse_shape
from mangekyo.results.document import Mode
from mangekyo.results.lookup import RunLike

DEFAULT_TIMEOUT = 30.0
MAX_FLIGHTS = 16

Several = str | int | os.PathLike[str] | Sequence[str | int] | None
Seconds = str | float | None


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name."""

    workload: Several
    variant: Several
    backend: Several
    gpu: Several
    driver: str | None
    warp: bool
    run_all: bool
    particles: Several
    bodies: Several
    iter: Several
    precision: Several
    size: Several
    headless: bool
    window: bool
    vsync: bool
    flights: Several
    host_memory: bool
    resolution: Several
    time: Seconds
    benchmark: str | int | None
    warmup: Seconds
    repeat: str | int | None
    timeout: Seconds
    screenshot: str | os.PathLike[str] | None
    capture: str | int | None
    multi_gpu: str | None
    vendor: bool
    like: RunLike | None
    label: str | None
    save: bool


_LIKE_FIXES = "workload variant particles bodies iter precision size flights host_memory vsync"
_CLASHES = {
    "headless": ("window", "screenshot", "resolution"),
    "time": ("benchmark",),
    "run_all": ("gpu", "backend", "driver", "warp"),
    "warp": ("gpu",),
    "multi_gpu": ("capture", "window", "run_all", "vendor"),
    "like": (*_LIKE_FIXES.split(), "resolution", "vendor", "multi_gpu"),
}
_API_ALIASES = {"d3d12": "dx12", "d3d11": "dx11", "gl": "opengl", "vk": "vulkan"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def check_options(options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise UsageError(
            f"unknown option {min(unknown)!r}: choose from {', '.join(Options.__annotations__)}"
        )
    given = {name for name, value in options.items() if value is not None and value is not False}
    for name, others in _CLASHES.items():
        if name in given and (other := next((o for o in others if o in given), None)):
            raise UsageError(f"{flag(name)} clashes with {flag(other)}: give one or the other")
    if "vsync" in given and "window" not in given:
        raise UsageError("--vsync needs --window: nothing is presented in the other modes")


@dataclass(frozen=True)
class Budget:
    """How long to measure. None leaves it to the sampler."""

    seconds: float | None = None
    frames: int | None = None
    warmup: float | None = None


def budget_of(options: Options) -> Budget:
    time, frames, warmup = options.get("time"), options.get("benchmark"), options.get("warmup")
    return Budget(
        None if time is None else parse_seconds(time, "--time"),
        None if frames is None else parse_count(frames, "--benchmark", 2**32),
        None if warmup is None else parse_seconds(warmup, "--warmup", allow_zero=True),
    )


def timeout_of(timeout: Seconds) -> float:
    return DEFAULT_TIMEOUT if timeout is None else parse_seconds(timeout, "--timeout")


def repeats_of(options: Options) -> int:
    repeat = options.get("repeat")
    return 1 if repeat is None else parse_count(repeat, "--repeat", 1000)


def mode_of(options: Options) -> Mode | None:
    return "window" if options.get("window") else "headless" if options.get("headless") else None


def flights_of(options: Options) -> list[int]:
    given = listed(options.get("flights")) or ["2"]
    return [parse_count(each, "--flights", MAX_FLIGHTS) for each in given]


def parse_resolution(text: str) -> tuple[int, int]:
    sides = parse_shape(text, "--resolution", "WxH, such as 1920x1080")
    if len(sides) != 2:
        raise UsageError(f"--resolution takes WxH, such as 1920x1080, not {text!r}")
    return sides[0], sides[1]


def choice_of(
    gpu: Several, backend: Several, driver: str | None = None, warp: bool = False
) -> Choice:
    names = [_API_ALIASES.get(name.casefold(), name) for name in listed(backend)]
    if [name.casefold() for name in names] == ["all"]:
        names = []
    backends = dict.fromkeys(choose("backend", name, API_TITLES) for name in names)
    return Choice(listed(gpu), list(backends), driver, warp)


def screenshot_of(options: Options) -> Path | None:
    if (given := options.get("screenshot")) is None:
        return None
    path = Path(given).expanduser()
    if path.suffix.casefold() != ".png":
        raise UsageError(f"--screenshot takes a .png file, not {str(given)!r}")
    require_writable(path)
    return path
