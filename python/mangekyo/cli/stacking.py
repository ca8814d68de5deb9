"""Several options as one decorator."""

from collections.abc import Callable
from typing import Any


def stacked[F: Callable[..., Any]](*options: Callable[[F], F]) -> Callable[[F], F]:
    """The help lists them in this order."""

    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate
