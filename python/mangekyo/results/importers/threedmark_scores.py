"""`gpu_benchmark`'s `3dmark_scores.json`: a table of 3DMark graphics scores, one entry a GPU."""

import re
from typing import Any

from msgspec import Struct

from mangekyo.results.document import Run
from mangekyo.results.importers import build, threedmark
from mangekyo.results.importers.source import BadFile, find_json

_START = re.compile(r'\{\s*"')
_MARK = re.compile(r'"gpus"\s*:\s*\[')
_NAMES = {
    "timeSpy": "TimeSpyGraphicsScoreP",
    "fireStrike": "FireStrikeGraphicsScoreP",
    "steelNomad": "SteelNomadGraphicsScoreDx12",
    "steelNomadLight": "SteelNomadGraphicsScoreLT",
}
"""3DMark's own names, so that these rows match those of its result files."""


class _Table(Struct):
    gpus: list[dict[str, Any]]
    baseline: str | None = None


def read(text: str) -> list[Run] | None:
    if not _MARK.search(text) or not any(f'"{key}"' in text for key in _NAMES):
        return None
    table = find_json(text, _START, _Table)
    rows = []
    for entry in table.gpus:
        if not isinstance(entry.get("name"), str):
            raise BadFile('an entry of "gpus" has no "name"')
        gpu = build.device(entry["name"], details={"architecture": _text(entry, "architecture")})
        for key, name in _NAMES.items():
            if key not in entry:
                continue
            if entry[key] is not None and build.number(str(entry[key])) is None:
                raise BadFile(f"the {key} score of {gpu.name} is not a number")
            rows.append(
                build.row(
                    threedmark.WORKLOAD,
                    name,
                    build.positive(entry[key]),
                    "score",
                    backend=threedmark.api_of(name),
                    missing=("unsupported", "the table has no score"),
                    device=gpu,
                )
            )
    return [build.run(threedmark.SOURCE, rows, build.system(details={"baseline": table.baseline}))]


def _text(entry: dict[str, Any], key: str) -> str:
    return str(entry.get(key) or "")
