"""Where Mangekyo keeps its files, and how it writes them."""

import os
import secrets
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mangekyo.errors import UsageError


def home() -> Path:
    """The folder that holds saved runs and caches."""
    return Path(os.environ.get("MANGEKYO_HOME") or "~/.gpu_bench").expanduser()


def write_whole(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Write by rename, so that a reader or a crash never sees part of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("wb") as file:
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        _rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def _rename(draft: Path, path: Path) -> None:
    """Windows refuses while another program, such as a virus scanner, reads either file."""
    for _ in range(40 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.05)
    draft.replace(path)


def require_writable(path: Path) -> None:
    """Refuses an output file before the work that would fill it."""
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
