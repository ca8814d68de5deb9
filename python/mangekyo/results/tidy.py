"""Runs as one flat table, a line for each result: what DataFrames and CSV files hold."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from mangekyo.results.document import FrameTimes, Result, Run

if TYPE_CHECKING:
    import pandas as pd

_TIMES = FrameTimes.__struct_fields__
_TEXT = (
    *("run", "label", "started", "source", "host", "os", "cpu"),
    *("gpu", "gpu_index", "kind", "driver", "backend", "mode"),
    *("workload", "variant", "version", "library"),
    *("status", "reason", "verified", "reduced", "captured", "bottleneck"),
    *("unit", "lower_is_better"),
)
_FIGURES = (
    *("score", "ci95_low", "ci95_high", "repeats", "standard_error", "fps"),
    *(f"{name}_ms" for name in _TIMES),
    *("utilisation", "share_of_peak", "watts"),
)
COLUMNS = (*_TEXT, *_FIGURES)


class Tidy:
    """The fixed columns, then one for each param that any row has."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._lines: list[tuple[object, ...]] = []
        self._params: list[tuple[tuple[str, object], ...]] = []
        # A long history repeats a few names and params many times over; keep one of each.
        texts: dict[str, str] = {}
        tests: dict[tuple[tuple[str, object], ...], tuple[tuple[str, object], ...]] = {}
        for run in runs:
            for row in run.results:
                cells = _cells(run, row)
                self._lines.append(
                    tuple([texts.setdefault(c, c) if type(c) is str else c for c in cells])
                )
                params = tuple(row.params.items())
                self._params.append(tests.setdefault(params, params))
        self._names = sorted({name for params in tests for name, _ in params})
        self.columns = [*COLUMNS, *(f"param_{n}" if n in COLUMNS else n for n in self._names)]

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[tuple[object, ...]]:
        for line, params in zip(self._lines, self._params, strict=True):
            yield (*line, *map(dict(params).get, self._names))

    def frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self), columns=self.columns)
        frame["started"] = pd.to_datetime(frame["started"], utc=True)
        return frame.astype(dict.fromkeys(_FIGURES, float))


def _cells(run: Run, row: Result) -> tuple[object, ...]:
    system, device = run.system, row.device
    return (
        *(run.id, run.label, run.started, run.source, system.host, system.os, system.cpu),
        *(device.name, device.index, device.kind, device.driver, row.backend, row.mode),
        *(row.workload, row.variant, row.version, row.library),
        *(row.status, row.reason, row.verified, row.reduced, row.captured, row.bottleneck),
        *(row.unit, row.lower_is_better),
        row.score,
        *(row.ci95 or (None, None)),
        *((row.repeats.n, row.repeats.standard_error) if row.repeats else (None, None)),
        row.fps,
        *(getattr(row.ms, name, None) for name in _TIMES),
        row.utilisation,
        row.limit.share if row.limit else None,
        row.sensors.mean_watts if row.sensors else None,
    )
