#!/usr/bin/env python3
"""Times an installed Mangekyo on a store of 10,000 copies of a run: `history_speed.py RUN`."""

import os
import sys
import tempfile
import time
from datetime import timedelta

import msgspec
from targets import quickest, run, show

import mangekyo
from mangekyo.results import store

RUNS = 10_000
SAVES = 20


def save_ms(each: mangekyo.Run) -> float:
    began = time.perf_counter()
    for _ in range(SAVES):
        store.save(each)
    return 1e3 * (time.perf_counter() - began) / SAVES


def main(each: mangekyo.Run) -> None:
    show(f"save {len(each.results)} rows in an empty store, ms", save_ms(each))
    for at in range(1, RUNS):
        each.started -= timedelta(hours=1)
        each.id, each.label = f"{each.started:%Y%m%d-%H%M%S}-{at:08x}", f"run-{at}"
        (store.folder() / f"{each.id}.json").write_bytes(msgspec.json.encode(each))
    show(f"save it beside {RUNS:,} runs, ms", save_ms(each))
    for command in ("results list", "results list --gpu absent", "compare run-9000 latest"):
        show(f"{command}, s", quickest(*command.split()), most=1)
    _, seconds, memory = run("results", "rank")
    show("results rank, which reads every row, s", seconds)
    show("  its memory, MB", memory / 1e6, most=300)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    copied = mangekyo.runs(sys.argv[1])[0]
    with tempfile.TemporaryDirectory() as home:
        os.environ["MANGEKYO_HOME"] = home
        main(copied)
