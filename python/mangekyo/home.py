"""Where Mangekyo keeps its files, and how it writes them."""

import os
import secrets
from pathlib import Path


def home() -> Path:
    """The folder that holds saved runs and caches."""
    return Path(os.environ.get("MANGEKYO_HOME") or "~/.gpu_bench").expanduser()


def write_whole(path: Path, content: bytes) -> None:
    """Write by rename, so that a reader or a crash never sees part of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
