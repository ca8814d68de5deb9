"""Which GPUs a health test means, through which API, and how they are run side by side."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from mangekyo.gpu.identity import Gpu
from mangekyo.gpu.selection import Choice, Inventory, Route, select

TICK_SECONDS = 0.1

# Those that tell how much memory is free, and that reach the matrix units, come first.
_PREFERRED = ("cuda", "vulkan", "dx12", "metal", "opencl", "dx11", "opengl")


def distinct(gpus: Sequence[Gpu]) -> list[Gpu]:
    """An API that cannot say which twin it reaches lists each again, with no address."""
    placed = {gpu.name for gpu in gpus if gpu.pci}
    return [gpu for gpu in gpus if gpu.pci or gpu.name not in placed]


def routes_by_gpu(inventory: Inventory, choice: Choice) -> list[list[Route]]:
    """Each GPU's routes, the best first. By default every card, or else the software devices."""
    routes = select(inventory, choice._replace(gpus=choice.gpus or ["all"]))
    if not choice.gpus:
        cards = [gpu.index for gpu in distinct(inventory.gpus) if gpu.kind != "software"]
        routes = [route for route in routes if route.gpu.index in cards] or routes
    grouped: dict[int, list[Route]] = defaultdict(list)
    for route in sorted(routes, key=_rank):
        grouped[route.gpu.index].append(route)
    return list(grouped.values())


def _rank(route: Route) -> tuple[int, bool, int]:
    indirect = route.adapter is None or bool(route.adapter.layer)
    return route.gpu.index, indirect, _PREFERRED.index(route.backend)


def together(
    tasks: Sequence[Callable[[], None]],
    halt: threading.Event,
    stop: threading.Event | None,
    on_tick: Callable[[], None],
) -> None:
    """Runs each task on a thread. `stop`, or an error here, sets `halt`, which ends them."""
    with ThreadPoolExecutor(len(tasks)) as pool:
        try:
            futures = [pool.submit(task) for task in tasks]
            while wait(futures, TICK_SECONDS).not_done:
                if stop and stop.is_set():
                    halt.set()
                on_tick()
        except BaseException:
            halt.set()
            raise
    for future in futures:
        future.result()
