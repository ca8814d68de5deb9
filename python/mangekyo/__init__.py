"""Mangekyo: a GPU benchmark that checks its results.

Names load on first use, so that importing the package loads neither NumPy nor a driver.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mangekyo.api.bench import bench as bench
    from mangekyo.api.bench import dry_run as dry_run
    from mangekyo.api.burn import burn as burn
    from mangekyo.api.capture import capture as capture
    from mangekyo.api.check import check as check
    from mangekyo.api.check import check_fleet as check_fleet
    from mangekyo.api.compare import compare as compare
    from mangekyo.api.correlate import correlate as correlate
    from mangekyo.api.devices import devices as devices
    from mangekyo.api.devices import list_workloads as list_workloads
    from mangekyo.api.devices import open_device as open_device
    from mangekyo.api.history import delete as delete
    from mangekyo.api.history import export as export
    from mangekyo.api.history import history as history
    from mangekyo.api.history import load as load
    from mangekyo.api.history import rank as rank
    from mangekyo.api.history import runs as runs
    from mangekyo.api.importing import import_file as import_file
    from mangekyo.api.reports import plot as plot
    from mangekyo.api.reports import write_report as write_report
    from mangekyo.api.timing import time as time
    from mangekyo.errors import MangekyoError as MangekyoError
    from mangekyo.results.comparison import Comparison as Comparison
    from mangekyo.results.document import Result as Result
    from mangekyo.results.document import Run as Run
    from mangekyo.ui.server import dashboard as dashboard

_HOMES = {
    "bench": "api.bench",
    "dry_run": "api.bench",
    "burn": "api.burn",
    "capture": "api.capture",
    "check": "api.check",
    "check_fleet": "api.check",
    "devices": "api.devices",
    "open_device": "api.devices",
    "list_workloads": "api.devices",
    "Comparison": "results.comparison",
    "MangekyoError": "errors",
    "Result": "results.document",
    "Run": "results.document",
    "compare": "api.compare",
    "correlate": "api.correlate",
    "delete": "api.history",
    "export": "api.history",
    "rank": "api.history",
    "history": "api.history",
    "import_file": "api.importing",
    "load": "api.history",
    "runs": "api.history",
    "plot": "api.reports",
    "write_report": "api.reports",
    "dashboard": "ui.server",
    "time": "api.timing",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mangekyo' has no attribute {name!r}")
    return getattr(import_module(f"mangekyo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
