"""What a request may ask for. None of it can name a file."""

import os
import shlex
import subprocess
from collections.abc import Iterable
from typing import Any

import msgspec

from mangekyo.errors import UsageError
from mangekyo.measure.options import flag
from mangekyo.names import choose
from mangekyo.quantities import listed
from mangekyo.results.document import Run
from mangekyo.results.lookup import Lookup

SWITCHES = ("headless", "window", "vsync", "host_memory", "vendor")
TEXTS = (
    *("workload", "variant", "gpu", "backend", "driver"),
    *("particles", "bodies", "iter", "size", "precision", "flights", "resolution"),
    *("time", "benchmark", "warmup", "repeat", "timeout", "label"),
)


def bench_options(request: bytes) -> dict[str, Any]:
    """From a JSON object of the command line's options."""
    from mangekyo.workloads.catalogue import SUITES, built_in

    try:
        given = msgspec.json.decode(request, type=dict[str, str | bool])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(
            f"the options are not a JSON object of texts and switches: {error}"
        ) from None
    options: dict[str, Any] = {}
    for typed, value in given.items():
        name = choose("option", typed, (*TEXTS, *SWITCHES))
        if isinstance(value, bool) != (name in SWITCHES):
            raise UsageError(
                f"{flag(name)} takes {'true or false' if name in SWITCHES else 'text'}"
            )
        if value := value.strip() if isinstance(value, str) else value:
            options[name] = value
    for workload in listed(options.get("workload")):
        if workload.casefold().endswith(".py"):
            raise UsageError(
                "the dashboard loads no files: use `mangekyo bench --workload FILE.py`"
            )
        choose("workload", workload, [*built_in(), *SUITES])
    return {name: options[name] for name in (*TEXTS, *SWITCHES) if name in options}


def command_line(options: dict[str, Any]) -> str:
    words = ["mangekyo", "bench"]
    for name, value in options.items():
        words += [flag(name)] if value is True else [flag(name), value]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def saved_runs(ids: Iterable[str]) -> list[Run]:
    """By their whole ids, oldest first."""
    wanted = set(ids)
    entries = [entry for entry in Lookup().entries if entry.head.id in wanted]
    if missing := wanted - {entry.head.id for entry in entries}:
        raise UsageError(f"no saved run has the id {min(missing)!r}")
    return [entry.read() for entry in reversed(entries)]
