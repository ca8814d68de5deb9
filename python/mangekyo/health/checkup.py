"""One GPU's check, from the first test to its findings."""

import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from mangekyo.errors import MangekyoError, Unsupported, WorkerHung
from mangekyo.gpu.peaks import peak_of
from mangekyo.gpu.selection import Inventory, Route
from mangekyo.gpu.sensors import Monitor, Reading
from mangekyo.health import judge
from mangekyo.health.burner import Burner, Heat
from mangekyo.health.choices import DEFAULT_CELSIUS, LOADS, TESTS
from mangekyo.health.memory import sweep_memory
from mangekyo.health.speeds import SPEEDS, Baseline, figure_of, usual_tests
from mangekyo.health.team import together
from mangekyo.measure.cases import tests_of
from mangekyo.measure.options import Budget, Options
from mangekyo.measure.rows import device_info
from mangekyo.measure.schedule import Case, Schedule
from mangekyo.measure.survey import Survey
from mangekyo.measure.worker import Stopped
from mangekyo.names import DRAWING_APIS, api_title
from mangekyo.results.document import Result, Sensors
from mangekyo.results.health import Finding, GpuCheck, worst

LOAD_SECONDS = 4.0
BUDGET, SECOND_BUDGET = Budget(seconds=0.15), Budget(seconds=0.5, warmup=0.5)
RETRIES = 2
"""How often a GPU whose only fault is its speed is measured again."""

_PICTURE: Options = {"workload": "stream", "particles": "64k", "resolution": "320x180"}
_OTHER_UNITS: Options = {"workload": "synthpeak", "precision": "fp16,fp64,int32"}
_TRANSFER: Options = {"workload": "transfer", "variant": "h2d"}


class Site(NamedTuple):
    survey: Survey
    inventory: Inventory
    halt: threading.Event


class Checkup:
    def __init__(
        self,
        routes: Sequence[Route],
        baseline: Baseline | None,
        skip: Collection[str],
        timeout: float,
    ) -> None:
        self._routes, self._skip, self._timeout = routes, skip, timeout
        self._gpu = routes[0].gpu
        self._monitor = Monitor(self._gpu)
        self._devices = [device_info(route) for route in routes]
        self._baseline = baseline
        self._findings: dict[str, Finding] = {}
        self._hung = False
        self.result = GpuCheck(device=self._devices[0])
        self._speeds = baseline.tests_for(self._devices) if baseline else usual_tests()
        self._measured: list[tuple[Case, Result]] = []
        self._burned: list[Result] = []
        self.doing = "waiting"

    @property
    def shares_the_host(self) -> bool:
        return self._gpu.kind in ("software", "integrated")

    @property
    def done(self) -> int:
        return len(self._findings)

    @property
    def rows(self) -> list[Result]:
        return [row for _, row in self._measured] + self._burned

    def _note(self, finding: Finding) -> None:
        self._findings[finding.test] = finding

    def _wants(self, test: str) -> bool:
        self.doing = test
        return test not in self._skip and not self._hung

    def run(self, site: Site) -> None:
        monitor = self._monitor
        self.result.serial = monitor.ask(lambda sensor: sensor.serial())
        before = monitor.ask(lambda sensor: sensor.memory_faults())
        monitor.start(own_pid=0)  # for the link, at its fastest
        with suppress(Stopped):
            transfer = self._measure(site)
            if self._wants("memory"):
                self._note(self._test_memory(site.survey, site.halt))
            if self._wants("throttling"):
                self._note(self._test_load(site.survey, site.halt))
            if self._wants("link"):
                self._note(judge.judge_link(self._gpu.kind, monitor.loaded_link, transfer))
            after = monitor.ask(lambda sensor: sensor.memory_faults())
            self._note(judge.judge_ecc(self._gpu.kind, before, after))
        monitor.stop()
        self.doing = "done"

    def _measure(self, site: Site) -> Result | None:
        """Runs workloads through every API, for answers and speeds. Gives the transfer's row."""
        self.doing, best = "answers", self._routes[0]
        [picture], [transfer] = tests_of(_PICTURE), tests_of(_TRANSFER)
        cases = [Case(test, route) for route in self._routes for test in self._speeds.values()]
        cases += [Case(picture, route) for route in self._routes if route.backend in DRAWING_APIS]
        cases += [Case(test, best) for test in tests_of(_OTHER_UNITS)]
        cases += [Case(transfer, best)] * (not self.shares_the_host)
        self._run_cases(site, cases, BUDGET)
        return next((row for case, row in self._measured if case.test == transfer), None)

    def measure_again(self, site: Site) -> None:
        """Whatever else the machine does can only lower a figure, so the best of them stands."""
        fastest = {name: figure.backend for name, figure in self.result.figures.items()}
        cases = [
            Case(self._speeds[name], route)
            for name, backend in fastest.items()
            for route in self._routes
            if route.backend == backend
        ]
        with suppress(Stopped):
            self._run_cases(site, cases, SECOND_BUDGET)

    def _run_cases(self, site: Site, cases: Sequence[Case], budget: Budget) -> None:
        schedule = Schedule(site.survey, site.inventory, cases, budget, self._timeout)
        schedule.stop = site.halt
        rows: dict[int, Result] = {}
        try:
            with closing(schedule.one_pass()) as measured:
                for at, rows[at], _ in measured:
                    if rows[at].status == "timeout":
                        self._hung = True  # each further test would wait as long
                        break
        finally:
            for at in sorted(rows):
                self._keep(cases[at], rows[at])
            answers = judge.judge_answers([row for _, row in self._measured])
            if len(rows) == len(cases) or answers.verdict == "FAIL":
                self._note(answers)
        self.result.device = self._measured[0][1].device
        for name, test in self._speeds.items():
            self._judge_speed(name, [row for case, row in self._measured if case.test == test])

    def _keep(self, case: Case, row: Result) -> None:
        for at, (earlier, kept) in enumerate(self._measured):
            if earlier == case:
                if kept.score and (row.score is None or row.score > kept.score):
                    self._measured[at] = case, row
                return
        self._measured.append((case, row))

    def _judge_speed(self, name: str, rows: Sequence[Result]) -> None:
        """By the fastest API, since it is the hardware that is on trial."""
        scored = [row for row in rows if row.score]
        if not scored:
            if rows:
                self._note(Finding(name, "UNKNOWN", f"no figure: {rows[0].reason}"))
            return
        row = max(scored, key=lambda row: row.score or 0)
        self.result.figures[name] = figure = figure_of(row)
        baseline = self._baseline.best(scored) if self._baseline else None
        sensors = row.sensors or Sensors()
        seen = Reading(core_mhz=sensors.max_core_mhz, memory_mhz=sensors.max_memory_mhz)
        peak = peak_of(SPEEDS[name].bound, self._gpu, self._monitor.card(), seen)
        finding = judge.judge_speed(name, self._gpu.kind, figure, baseline, peak, sensors.shared)
        if self._baseline and not baseline:
            has = "this test" if self._baseline.covers(self._devices) else "this GPU"
            finding.reason = finding.reason.removesuffix(": give --baseline")
            finding.reason += f"; the baseline ({', '.join(self._baseline.models())}) lacks {has}"
            finding.verdict = "UNKNOWN" if finding.verdict == "N/A" else finding.verdict
        self._note(finding)

    def _test_memory(self, survey: Survey, halt: threading.Event) -> Finding:
        refusal, routes = "no API reaches this GPU", list(self._routes)
        # Without video memory to ask the size of, any API will do, and they differ much in speed.
        if self.shares_the_host and (fastest := self.result.figures.get("bandwidth")):
            routes.sort(key=lambda route: route.backend != fastest.backend)
        for route in routes:
            if route.adapter is None:
                continue
            with survey.take_worker(route.backend) as worker:
                worker.start(sweep_memory, route.adapter)
                try:
                    self.result.memory = test = worker.result(self._timeout, stop=halt)
                    return judge.judge_memory(test)
                except Unsupported as error:
                    refusal = str(error)
                except MangekyoError as error:
                    self._hung = isinstance(error, WorkerHung)
                    how = "hung" if self._hung else "failed"
                    reason = f"the test {how} on {api_title(route.backend)}: {error}"
                    return Finding("memory", "FAIL", reason)
        return Finding("memory", "UNKNOWN", refusal)

    def _test_load(self, survey: Survey, halt: threading.Event) -> Finding:
        if self._gpu.kind == "software":
            return Finding("throttling", "N/A", "it has no clocks of its own")
        heat = Heat(LOADS["auto"], LOAD_SECONDS, DEFAULT_CELSIUS, self._timeout)
        burner = Burner(self._routes, heat, self._monitor)
        burner.run(survey.take_worker, halt)
        row = burner.row()
        if row is None or (halt.is_set() and row.status == "ok"):
            raise Stopped
        self._burned.append(row)
        self._hung = row.status == "timeout"
        vitals = burner.vitals
        return judge.judge_throttling(row, vitals.tells_throttling, vitals.throttled_after)

    def _among(self, everyone: "Sequence[Checkup]") -> Finding:
        twins = [each for each in everyone if each is not self and each._build == self._build]
        shared = any(row.sensors and row.sensors.shared for row in self.rows)
        return judge.judge_twins(self.result.figures, [t.result.figures for t in twins], shared)

    def seems_slow(self, everyone: "Sequence[Checkup]") -> bool:
        findings = [*self._findings.values(), self._among(everyone)]
        failed = {each.test for each in findings if each.verdict == "FAIL"} - {*self._skip}
        return bool(failed) and failed <= {*SPEEDS, "twins"}

    def conclude(self, everyone: "Sequence[Checkup]") -> GpuCheck:
        """A test that was not reached is UNKNOWN."""
        self._note(self._among(everyone))
        why = "the GPU had hung" if self._hung else "the check was stopped"
        self.result.findings = [
            Finding(test, "SKIPPED", "left out by --skip")
            if test in self._skip
            else self._findings.get(test, Finding(test, "UNKNOWN", f"not tested: {why}"))
            for test in TESTS
        ]
        self.result.verdict = worst(finding.verdict for finding in self.result.findings)
        return self.result

    @property
    def _build(self) -> object:
        """MIG slices of one card share its name, but not its size."""
        return self._gpu.name, round((self._gpu.memory_bytes or 0) / 2**32)


def check_all(
    checkups: Sequence[Checkup],
    site: Site,
    stop: threading.Event | None,
    on_tick: Callable[[], None],
) -> None:
    """Cards run side by side. Devices that share the host's memory and cores take turns."""

    def in_turn(step: Callable[[Checkup, Site], None], lane: Sequence[Checkup]) -> None:
        for each in lane:
            if not site.halt.is_set():
                step(each, site)

    def run(step: Callable[[Checkup, Site], None], chosen: Sequence[Checkup]) -> None:
        lanes = [[each] for each in chosen if not each.shares_the_host]
        lanes.append([each for each in chosen if each.shares_the_host])
        together([partial(in_turn, step, lane) for lane in lanes], site.halt, stop, on_tick)

    run(Checkup.run, checkups)
    for _ in range(RETRIES):
        run(Checkup.measure_again, [each for each in checkups if each.seems_slow(checkups)])
