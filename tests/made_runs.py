"""Small run documents for tests of the history and of comparisons."""

from datetime import UTC, datetime
from typing import Any

from mangekyo.results.document import DeviceInfo, Result, Run, System


def gpu(name: str = "Card A", **fields: Any) -> DeviceInfo:
    return DeviceInfo(**{"name": name, "kind": "discrete", "driver": "acme 1.0"} | fields)


def row(workload: str = "stream", score: float | None = 100.0, **fields: Any) -> Result:
    """A row with a tight error bar; with no score, one that failed."""
    usual = {
        "backend": "vulkan",
        "mode": "offscreen",
        "device": gpu(),
        "params": {"particles": 2**20, "flights": 2},
        "unit": "GB/s",
        "status": "ok" if score else "failed",
        "verified": bool(score),
        "ci95": (score * 0.9999, score * 1.0001) if score else None,
        "timed": "compute",
    }
    return Result(workload=workload, score=score, **usual | fields)


def run(*rows: Result, day: int = 1, **fields: Any) -> Run:
    usual = {
        "started": datetime(2026, 3, day, 12, tzinfo=UTC),
        "system": System(os="Linux", cpu="Chip 1"),
    }
    return Run(results=list(rows or [row()]), **usual | fields)
