"""Captured frames side by side."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Group

from mangekyo.names import api_title
from mangekyo.report.terminal import figures, table, text, words
from mangekyo.results.traces import Trace

_COUNTS = ("Events", "Dispatches", "Draws", "Barriers", "CPU us")


def trace_table(traces: Sequence[Trace]) -> Group:
    counts = table(words("#"), words("API"), *map(figures, _COUNTS))
    notes = []
    for number, each in enumerate(traces, 1):
        values = each.events, each.dispatches, each.draws, each.barriers, each.frame_cpu_us
        title = api_title(each.backend or "unknown")
        counts.add_row(str(number), text(title), *(f"{value:,.0f}" for value in values))
        notes.append(text(f"{number}: {Path(each.file).name}"))
        if each.longest_call:
            longest = f"{each.longest_call}, {each.longest_cpu_us:,.0f} us"
            notes.append(text(f"   longest of {each.timed_calls:,} timed calls: {longest}"))
    caution = "The table counts one frame. Times are the CPU's under RenderDoc, not the GPU's."
    return Group(counts, "", *notes, "", text(caution, "dim"))
