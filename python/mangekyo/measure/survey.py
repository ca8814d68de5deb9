"""Finds the machine's GPUs, with each API's drivers in a worker of their own."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from mangekyo.errors import MangekyoError, WorkerLost
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import join
from mangekyo.gpu.selection import Inventory
from mangekyo.measure.worker import Worker
from mangekyo.names import API_TITLES, api_title

if TYPE_CHECKING:
    from mangekyo.measure.serve import Context

LISTING_SECONDS = 15.0
CRASHED = "driver failed while listing devices"

_ONLY_ON = {
    "dx12": ("win32",),
    "dx11": ("win32",),
    "metal": ("darwin",),
    "cuda": ("linux", "win32"),
}


def platform_backends() -> list[str]:
    return [api for api in API_TITLES if sys.platform in _ONLY_ON.get(api, sys.platform)]


def _list(context: "Context", backend: str) -> list[Adapter]:
    from mangekyo.gpu.adapters import list_adapters

    return list_adapters(backend)


def _open_display(context: "Context") -> None:
    from mangekyo.gpu.window import require_display

    require_display()


class Survey:
    """Starts looking at once. A worker that has loaded its drivers can then be taken to measure."""

    def __init__(self, backends: Iterable[str] | None = None) -> None:
        self._workers = {backend: Worker() for backend in backends or platform_backends()}
        for backend, worker in self._workers.items():
            worker.start(_list, backend)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def require_display(self) -> None:
        with Worker() as worker:
            worker.start(_open_display)
            worker.result(LISTING_SECONDS)

    def inventory(self, timeout: float = LISTING_SECONDS) -> Inventory:
        adapters: list[Adapter] = []
        missing: dict[str, str] = {}
        for backend, worker in list(self._workers.items()):
            try:
                adapters += worker.result(min(timeout, LISTING_SECONDS))
            except MangekyoError as error:
                crashed = f"{api_title(backend)}'s {CRASHED}: "
                missing[backend] = crashed * isinstance(error, WorkerLost) + str(error)
                self._workers.pop(backend).close()
        return Inventory(gpus=join(adapters), missing=missing)

    def take_worker(self, backend: str) -> Worker:
        return self._workers.pop(backend, None) or Worker()
