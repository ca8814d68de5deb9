"""Burns one GPU from outside its worker, where a hang or a crash cannot reach the watch on it."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import NamedTuple

from mangekyo.errors import MangekyoError, Unsupported, WorkerHung, WrongResult
from mangekyo.gpu.selection import Route
from mangekyo.gpu.sensors import MemoryFaults, Monitor, Reading
from mangekyo.health.judge import judge_ecc, lag_behind
from mangekyo.health.loads import INTERVAL_SECONDS, Began, Interval, burn_load
from mangekyo.health.record import Speeds, Vitals
from mangekyo.health.team import TICK_SECONDS
from mangekyo.measure.rows import device_info
from mangekyo.measure.statistics import rounded
from mangekyo.measure.worker import Stopped, Worker
from mangekyo.names import api_title
from mangekyo.results.document import Result, Status

_FAULTS_SECONDS = 5.0
_SET_UP_SECONDS = 120.0


@dataclass(frozen=True)
class Heat:
    """What to burn with, and when to stop."""

    loads: Sequence[str]
    """The first that a GPU can run."""
    seconds: float
    max_celsius: float
    timeout: float


class Burning(NamedTuple):
    """One GPU's state at a moment of a burn."""

    gpu: int
    name: str
    state: str
    """`starting`, `burning`, `done`, or a row's status if it went wrong."""
    seconds: float
    speed: float | None
    unit: str
    celsius: float | None
    watts: float | None
    core_mhz: float | None
    errors: int
    """Wrong words, and errors that ECC has counted."""


class Burner:
    def __init__(self, routes: Sequence[Route], heat: Heat, monitor: Monitor) -> None:
        self._routes, self._heat, self._monitor = routes, heat, monitor
        self._route = routes[0]
        self._lock = threading.Lock()
        self._heard = 0.0
        self._faults: list[MemoryFaults | None] = [None, None]
        self._power_limit: float | None = None
        self._done = False
        self.speeds: Speeds | None = None
        self.vitals = Vitals()
        self.failure: tuple[Status, str] | None = None

    def run(self, worker_for: Callable[[str], Worker], halt: threading.Event) -> None:
        """Through the first route that can run the load."""
        self._faults = [self._monitor.ask(lambda sensor: sensor.memory_faults())] * 2
        self._power_limit = float(self._monitor.card().details.get("power_limit_watts", 0))
        refusals = []
        for route in self._routes:
            self._route = route
            try:
                if self._route.adapter is None:
                    raise Unsupported(f"{api_title(self._route.backend)} does not reach this GPU")
                with worker_for(self._route.backend) as worker:
                    worker.start(
                        burn_load, self._route.adapter, self._heat.loads, self._heat.seconds
                    )
                    self._watch(worker, halt)
                break
            except Unsupported as error:
                refusals.append(str(error))
                continue
            except WorkerHung as error:
                self._fail("timeout", f"it hung: {error}")
            except MangekyoError as error:
                self._fail("wrong" if isinstance(error, WrongResult) else "failed", str(error))
            except Stopped:
                pass
            finally:
                self._monitor.stop()
            break
        else:
            self._fail("unsupported", refusals[0])
        if not halt.is_set() and not self.failure:
            self._count_faults()
        self._done = True

    def _fail(self, status: Status, reason: str) -> None:
        if self.speeds:
            reason += f" (after {self.speeds.seconds:,.0f} s)"
        self.failure = self.failure or (status, reason)

    def _watch(self, worker: Worker, halt: threading.Event) -> None:
        over, self._heard = threading.Event(), time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(
                worker.result, self._heat.timeout, lambda event: self._hear(worker, event), over
            )
            counted = time.monotonic()
            try:
                while not wait([outcome], TICK_SECONDS).done and not halt.is_set():
                    self._feel()
                    if time.monotonic() - counted > _FAULTS_SECONDS:
                        counted = time.monotonic()
                        threading.Thread(target=self._count_faults, daemon=True).start()
            finally:
                over.set()
        outcome.result()

    def _hear(self, worker: Worker, event: Began | Interval) -> None:
        self._heard = time.monotonic()
        with self._lock:
            if isinstance(event, Began):
                self.speeds = Speeds(event)
                self._monitor.start(worker.pid)
            elif self.speeds:
                self.speeds.add(event)

    def _feel(self) -> None:
        """Raises if the burn must stop."""
        with self._lock:
            for reading in self._monitor.take() if self.speeds else ():
                self.vitals.add(reading)
        hottest, limit = self.vitals.hottest, self._heat.max_celsius
        if hottest and hottest >= limit:
            raise MangekyoError(f"stopped at {hottest:.0f} °C: the limit is {limit:g} °C")
        # A GPU that crawls still tells the worker's own watchdog that it lives.
        patience = self._heat.timeout + (0 if self.speeds else _SET_UP_SECONDS)
        if time.monotonic() - self._heard > patience + INTERVAL_SECONDS:
            raise WorkerHung(f"no progress for {patience:g} s")

    def _count_faults(self) -> None:
        self._faults[1] = (
            self._monitor.ask(lambda sensor: sensor.memory_faults()) or self._faults[1]
        )

    def _ecc_errors(self) -> int:
        before, now = ((f.corrected or 0) + (f.uncorrected or 0) if f else 0 for f in self._faults)
        return now - before

    def now(self) -> Burning:
        speeds, reading, gpu = self.speeds, self.vitals.last or Reading(), self._route.gpu
        last = speeds.last if speeds else None
        state = "done" if self._done else "burning" if speeds else "starting"
        return Burning(
            gpu=gpu.index,
            name=gpu.name,
            state=self.failure[0] if self.failure else state,
            seconds=speeds.seconds if speeds else 0.0,
            speed=speeds.score(last.frames, last.seconds) if speeds and last else None,
            unit=speeds.began.unit.name if speeds else "",
            celsius=reading.celsius,
            watts=reading.watts,
            core_mhz=reading.core_mhz,
            errors=(last.errors if last else 0) + self._ecc_errors(),
        )

    def row(self) -> Result | None:
        """The burn so far. None while there is nothing to tell."""
        with self._lock:
            speeds, sensors = self.speeds, self.vitals.sensors()
            last = speeds.last if speeds else None
            if not last and not self.failure:
                return None
            row = Result(
                workload="burn",
                variant=speeds.began.load if speeds else self._heat.loads[-1],
                backend=self._route.backend,
                mode="headless",
                device=device_info(self._route),
                params={"seconds": self._heat.seconds},
                status="ok",
                unit=speeds.began.unit.name if speeds else "",
                sensors=sensors,
            )
            if speeds and last:
                row.params |= speeds.began.params
                row.score, row.samples = (
                    speeds.score(speeds.frames, speeds.seconds),
                    speeds.samples(),
                )
                row.verified, row.clock, row.reduced = True, "host", speeds.began.reduced
                row.figures = {
                    "seconds": rounded(speeds.seconds, 4),
                    "stability": speeds.stability,
                    "errors": last.errors,
                }
            for cause, seconds in self.vitals.throttled_after.items():
                row.figures[f"{cause.replace(' ', '_')}_after_s"] = seconds
        if sensors and sensors.mean_watts and self._power_limit:
            row.figures["power_share"] = rounded(sensors.mean_watts / self._power_limit, 4)
        if last and self.vitals.hottest is None and self._route.gpu.kind != "software":
            row.notes.append("its temperature cannot be read, so no limit was held")
        if last and last.errors:
            fail(row, "wrong", "; then ".join([last.about, *(self.failure or ())[1:]]))
        elif self.failure:
            fail(row, *self.failure)
        elif self._ecc_errors() > 0:
            fail(row, "failed", judge_ecc(self._route.gpu.kind, *self._faults).reason)
        return row


def fail(row: Result, status: Status, reason: str) -> None:
    row.status, row.reason, row.verified, row.score = status, reason, False, None


def rows_of(burners: Sequence[Burner]) -> list[Result]:
    """A card that lags its twins fails. Software devices share one CPU, so theirs tells nothing."""
    rows = [row for burner in burners if (row := burner.row())]
    cards = [(row, row.score) for row in rows if row.score and row.device.kind != "software"]

    def build(row: Result) -> object:
        device = row.device
        return device.name, device.compute_units, row.backend, row.variant, row.params

    for row, score in cards:
        twins = [
            theirs for other, theirs in cards if other is not row and build(other) == build(row)
        ]
        if lag := lag_behind(score, twins, row.unit):
            fail(row, "failed", lag)
    return rows
