"""The one measurement that may be under way, and those who wait for news of it."""

import logging
import threading
from typing import Any, NamedTuple

from msgspec.structs import replace

from mangekyo.api.bench import Progress, bench
from mangekyo.api.devices import inventory
from mangekyo.errors import MangekyoError
from mangekyo.gpu.selection import Inventory
from mangekyo.results.document import Run

_log = logging.getLogger(__name__)


class Busy(MangekyoError):
    """A measurement is under way."""


class State(NamedTuple):
    version: int = 0
    running: bool = False
    done: int = 0
    total: int = 0
    doing: str = ""
    run: Run | None = None
    picture: bytes | None = None
    pictured: str = ""
    picture_version: int = 0
    error: str = ""


class Session:
    def __init__(self) -> None:
        self.state = State()
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._surveying = threading.Lock()
        self._inventory: Inventory | None = None
        self._thread: threading.Thread | None = None

    def inventory(self) -> Inventory:
        """Taken once, before the first measurement, since listing loads every driver."""
        with self._surveying:
            self._inventory = self._inventory or inventory()
            return self._inventory

    def start(self, options: dict[str, Any]) -> None:
        self.inventory()
        with self._changed:
            if self.state.running:
                raise Busy("a measurement is under way: stop it, or wait for its end")
            self._stop.clear()
            self.state = State(self.state.version)
            self._update(running=True, doing="Looking for GPUs")
            self._thread = threading.Thread(target=self._measure, args=[options], daemon=True)
            self._thread.start()

    def stop(self) -> None:
        """Returns once the finished rows are saved."""
        self._stop.set()
        if self._thread:
            self._thread.join()

    def after(self, version: int, seconds: float) -> State:
        """Sleeps until the state is no longer at `version`, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self.state.version != version, seconds)
            return self.state

    def _update(self, **changes: Any) -> None:
        with self._changed:
            self.state = self.state._replace(version=self.state.version + 1, **changes)
            self._changed.notify_all()

    def _on_progress(self, progress: Progress) -> None:
        news = {"done": progress.done, "total": progress.total, "doing": progress.doing}
        if progress.picture:
            news |= {"pictured": progress.doing, "picture_version": self.state.version + 1}
        picture = progress.picture or self.state.picture
        self._update(run=replace(progress.run), picture=picture, **news)

    def _measure(self, options: dict[str, Any]) -> None:
        try:
            run = bench(on_progress=self._on_progress, stop=self._stop, pictures=True, **options)
        except MangekyoError as error:
            self._update(running=False, error=str(error))
        except Exception as error:
            _log.exception("The measurement broke off")
            self._update(running=False, error=f"{type(error).__name__}: {error}")
        else:
            self._update(running=False, run=run)
