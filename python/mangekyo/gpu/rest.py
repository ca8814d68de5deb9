"""How long a GPU must work before its clocks are back from rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

WAKING_SECONDS = 0.3
"""An H100 that has rested stays at a steady fifth of its clock for up to 0.2 s of work."""
_FULL_REST_SECONDS = 1.0


class Rest:
    """Idle time runs up a debt of work, and work pays it off. A new device owes the most."""

    def __init__(self, *, slows: bool) -> None:
        self._most = WAKING_SECONDS if slows else 0.0
        self._debt, self._since = self._most, perf_counter()

    def owed(self) -> float:
        """Seconds of work."""
        idle = perf_counter() - self._since
        return min(self._debt + WAKING_SECONDS * idle / _FULL_REST_SECONDS, self._most)

    @contextmanager
    def working(self) -> Iterator[None]:
        debt, began = self.owed(), perf_counter()
        yield
        self._since = perf_counter()
        self._debt = max(debt - (self._since - began), 0)
