"""Check documents for tests of fleets."""

import random
from datetime import UTC, datetime

import msgspec

from made_runs import gpu
from mangekyo.results.document import System
from mangekyo.results.health import Check, Figure, Finding, GpuCheck, worst

SPEEDS = {"bandwidth": (3000.0, "GB/s"), "flops": (60_000.0, "GFLOP/s")}


def card(index=0, name="Card A", findings=(), **shares):
    """`shares` scale its figures."""
    findings = [Finding("answers", "PASS", "right through Vulkan"), *findings]
    return GpuCheck(
        verdict=worst(each.verdict for each in findings),
        device=gpu(name, index=index, pci=f"0000:{index + 1:02x}:00.0", memory_bytes=80 * 2**30),
        serial=f"S{index}",
        findings=findings,
        figures={
            figure: Figure(
                value=value * shares.get(figure, 1), unit=unit, test=figure, backend="cuda"
            )
            for figure, (value, unit) in SPEEDS.items()
        },
    )


def node(host, *cards, day=1):
    return Check(
        id=f"{host}-{day}",
        host=host,
        started=datetime(2026, 3, day, tzinfo=UTC),
        verdict=worst(each.verdict for each in cards),
        system=System(os="Linux", cpu="Chip 1"),
        gpus=list(cards),
    )


def healthy_nodes(count, cards=4, noise=0.01, seed=1):
    """Named n0000 and on."""
    draw = random.Random(seed).gauss
    return [
        node(
            f"n{at:04}",
            *(card(i, bandwidth=draw(1, noise), flops=draw(1, noise)) for i in range(cards)),
        )
        for at in range(count)
    ]


def write_fleet(folder, checks):
    folder.mkdir(parents=True, exist_ok=True)
    for check in checks:
        (folder / f"{check.id}.json").write_bytes(msgspec.json.encode(check))
    return folder
