"""Runs as one flat table, a line for each result: what DataFrames and CSV files hold."""

import math
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from mangekyo.results.document import FrameTimes, Result, Run, Scalar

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
    """The fixed columns, then one for each param that any row has.

    A long history repeats a few names and params many times over, so each is kept once.
    """

    def __init__(self, runs: Iterable[Run]) -> None:
        self._texts: list[list[object]] = [[] for _ in _TEXT]
        self._figures = array("d")
        self._params: list[dict[str, Scalar]] = []
        words: dict[str, str] = {}
        tests: dict[tuple[tuple[str, Scalar], ...], dict[str, Scalar]] = {}
        for run in runs:
            lines = [_texts(run, row) for row in run.results]
            for column, cells in zip(self._texts, zip(*lines, strict=True), strict=False):
                column += [words.setdefault(c, c) if type(c) is str else c for c in cells]
            for row in run.results:
                self._figures.extend([math.nan if f is None else f for f in _figures(row)])
                self._params.append(tests.setdefault(tuple(row.params.items()), row.params))
        self._names = sorted({name for params in tests.values() for name in params})
        self.columns = [*COLUMNS, *(f"param_{n}" if n in COLUMNS else n for n in self._names)]
        self.is_ascii = all(map(str.isascii, words)) and str(list(tests)).isascii()

    def __len__(self) -> int:
        return len(self._params)

    def __iter__(self) -> Iterator[tuple[object, ...]]:
        figures = iter(self._figures)
        for texts, params in zip(zip(*self._texts, strict=True), self._params, strict=True):
            known = [None if math.isnan(each) else each for each in islice(figures, len(_FIGURES))]
            yield (*texts, *known, *map(params.get, self._names))

    def frame(self) -> "pd.DataFrame":
        import numpy as np
        import pandas as pd

        figures = np.asarray(self._figures).reshape(-1, len(_FIGURES)).T
        params = ([each.get(name) for each in self._params] for name in self._names)
        cells = chain(self._texts, figures, params)
        columns = {name: pd.Series(each) for name, each in zip(self.columns, cells, strict=True)}
        columns["started"] = pd.to_datetime(columns["started"], utc=True)
        return pd.DataFrame(columns, copy=False)


def _texts(run: Run, row: Result) -> tuple[object, ...]:
    system, device = run.system, row.device
    return (
        *(run.id, run.label, run.started, run.source, system.host, system.os, system.cpu),
        *(device.name, device.index, device.kind, device.driver, row.backend, row.mode),
        *(row.workload, row.variant, row.version, row.library),
        *(row.status, row.reason, row.verified, row.reduced, row.captured, row.bottleneck),
        *(row.unit, row.lower_is_better),
    )


def _figures(row: Result) -> tuple[float | None, ...]:
    return (
        row.score,
        *(row.ci95 or (None, None)),
        *((row.repeats.n, row.repeats.standard_error) if row.repeats else (None, None)),
        row.fps,
        *astuple(row.ms or FrameTimes()),
        row.utilisation,
        row.limit.share if row.limit else None,
        row.sensors.mean_watts if row.sensors else None,
    )
