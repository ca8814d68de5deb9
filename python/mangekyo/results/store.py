"""The store: one JSON file a run."""

from pathlib import Path

import msgspec

from mangekyo.errors import StoreError
from mangekyo.home import home, write_whole
from mangekyo.results.document import Run


def save(run: Run) -> Path:
    """Write the run, replacing an earlier state of it."""
    folder = home() / "runs"
    path = folder / f"{run.id}.json"
    try:
        write_whole(path, msgspec.json.encode(run))
    except OSError as error:
        raise StoreError(
            f"cannot save the run in {folder}: {error.strerror}. "
            "Set MANGEKYO_HOME to a folder that you can write."
        ) from error
    return path
