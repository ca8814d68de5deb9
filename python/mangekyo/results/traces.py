"""Counts the API calls in a RenderDoc capture that was exported as Chrome JSON."""

import re
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.importers.source import BadFile, decode, find_json, read_bytes

_OPENING = re.compile(r'\{\s*"(displayTimeUnit|traceEvents)"')
_FRAME_START = "Internal::Beginning of Capture"
_PREFIXES = {"vulkan": "vk", "dx12": "ID3D12", "dx11": "ID3D11", "opengl": "gl"}
_DISPATCH = re.compile(r"(vkCmd|gl|::)Dispatch")
_DRAW = re.compile(r"(vkCmd|gl|::)(Multi)?Draw(?!Buffer)")
_BARRIER = re.compile("Barrier")


class _Event(Struct):
    ph: str
    ts: float
    name: str = ""
    tid: int = 0


class _Export(Struct):
    events: list[_Event] = msgspec.field(name="traceEvents")


class Trace(Struct, kw_only=True):
    """One captured frame. Its times are the CPU's, with RenderDoc's own cost in them."""

    file: str
    backend: str | None
    events: int
    """The frame's API calls."""
    dispatches: int
    draws: int
    barriers: int
    frame_cpu_us: float
    """Spent inside the frame's calls."""
    timed_calls: int
    """In the whole capture, set-up included."""
    longest_call: str | None
    longest_cpu_us: float | None


def _durations(events: list[_Event]) -> dict[int, float]:
    """By the place of each call's beginning. An end has no name, and closes its thread's last."""
    durations, waiting = {}, defaultdict[int, list[int]](list)
    for at, event in enumerate(events):
        if event.ph == "B":
            waiting[event.tid].append(at)
        elif event.ph == "E" and waiting[event.tid]:
            begin = waiting[event.tid].pop()
            durations[begin] = event.ts - events[begin].ts
    return durations


def read_trace(path: Path, first_tick: int = 0, ticks_a_us: float = 1.0) -> Trace:
    """An export may hold its capture's raw ticks, which are then all past `first_tick`."""
    try:
        events = find_json(decode(read_bytes(path)), _OPENING, _Export).events
    except BadFile as error:
        raise UsageError(f"cannot read {path} as Chrome JSON: {error}") from None
    start = next((at for at, event in enumerate(events) if event.name == _FRAME_START), None)
    if start is None:
        raise UsageError(f"{path} holds no frame that RenderDoc captured")
    calls = [e.name for e in events[start:] if e.name and not e.name.startswith("Internal::")]
    rate = ticks_a_us if events[start].ts >= first_tick else 1.0
    durations = {at: ticks / rate for at, ticks in _durations(events).items()}
    longest = max(durations, key=durations.__getitem__, default=None)
    backends = (
        api for call in calls for api, prefix in _PREFIXES.items() if call.startswith(prefix)
    )
    dispatches, draws, barriers = (
        sum(bool(kind.search(call)) for call in calls) for kind in (_DISPATCH, _DRAW, _BARRIER)
    )
    return Trace(
        file=str(path),
        backend=next(backends, None),
        events=len(calls),
        dispatches=dispatches,
        draws=draws,
        barriers=barriers,
        frame_cpu_us=sum(time for at, time in durations.items() if at > start),
        timed_calls=len(durations),
        longest_call=None if longest is None else events[longest].name,
        longest_cpu_us=None if longest is None else durations[longest],
    )
