"""One frame on each graphics API, as RenderDoc sees it."""

import logging
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from mangekyo.errors import MangekyoError, Unsupported, UsageError
from mangekyo.measure.options import Options
from mangekyo.results.traces import Trace, read_trace

_log = logging.getLogger(__name__)


def capture(*files: str | os.PathLike[str], **options: Unpack[Options]) -> list[Trace]:
    """Counts the calls in `.rdc` files and Chrome JSON exports. With no file, it captures a frame
    of `stream`, or of what `bench`'s options name."""
    if files and any(value is not None for value in options.values()):
        raise UsageError("files are read as they are: leave out the options that make a capture")
    paths = [Path(file).expanduser() for file in files] if files else _captured(options)
    return [_read_capture(p) if p.suffix.casefold() == ".rdc" else read_trace(p) for p in paths]


def _captured(options: Options) -> Iterable[Path]:
    from mangekyo.api.bench import bench
    from mangekyo.measure.capture import folder

    usual: Options = {"workload": "stream", "capture": 1, "benchmark": 5, "warmup": 0}
    if options.get("workload") is None:
        usual["particles"] = "light"  # a capture holds every buffer
    chosen = {name: value for name, value in options.items() if value is not None}
    rows = bench(**(usual | chosen | {"save": False})).results  # type: ignore[arg-type]
    for row in (row for row in rows if row.status != "ok"):
        said = f"{row.workload} on {row.backend}: {row.reason}"
        if row.status != "unsupported":
            raise MangekyoError(said)
        _log.warning("No capture of %s", said)
    if not any(row.captures for row in rows):
        raise Unsupported("no frame could be captured")
    return [folder() / name for row in rows for name in row.captures]


def _read_capture(rdc: Path) -> Trace:
    from mangekyo.gpu import renderdoc

    with tempfile.TemporaryDirectory() as scratch:
        export = Path(scratch, "frame.json")
        renderdoc.export(rdc, export)
        return replace(read_trace(export, *renderdoc.clock_of(rdc)), file=str(rdc))
