"""The one family of errors. Each carries the exit code that the command line gives it."""


class MangekyoError(Exception):
    """Anything foreseeable that went wrong. The message says what happened and what to do."""

    exit_code = 1


class UsageError(MangekyoError, ValueError):
    """A bad option, argument or input file."""

    exit_code = 2


class StoreError(MangekyoError):
    """The folder of saved runs cannot be read or written."""

    exit_code = 2


class Unsupported(MangekyoError):
    """This machine, device or API cannot do what was asked."""

    exit_code = 3


class TooLarge(Unsupported):
    """The work does not fit the device, or would take too long on it. A smaller size may."""


class DriverError(MangekyoError):
    """A call into a GPU driver failed."""


class CompileError(MangekyoError):
    """A kernel did not compile."""


class WrongResult(MangekyoError):
    """The GPU's output differs from the CPU's reference."""
