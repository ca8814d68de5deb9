"""A disk cache for slow compiles and searches. Losing it costs only time."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mangekyo.home import home, write_whole

_DIGEST_BYTES = 32


def _path(key: tuple[object, ...]) -> Path:
    return home() / "cache" / hashlib.sha256(repr(key).encode()).hexdigest()


def recall(*key: object) -> bytes | None:
    """What was kept under the key. A damaged entry counts as none: drivers trust their input."""
    try:
        entry = _path(key).read_bytes()
    except OSError:
        return None
    digest, content = entry[:_DIGEST_BYTES], entry[_DIGEST_BYTES:]
    return content if hashlib.sha256(content).digest() == digest else None


def keep(content: bytes, *key: object) -> None:
    with suppress(OSError):
        write_whole(_path(key), hashlib.sha256(content).digest() + content)


def cached(make: Callable[[], bytes], *key: object) -> bytes:
    """`make()`, run once for each key. The key's parts must have a stable `repr`."""
    content = recall(*key)
    if content is None:
        keep(content := make(), *key)
    return content
