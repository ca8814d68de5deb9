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
    run: object = None
    """The run that could not be saved, if this came from a measurement."""


class Unsupported(MangekyoError):
    """This machine, device or API cannot do what was asked."""

    exit_code = 3


class TooLarge(Unsupported):
    """The work does not fit the device. A smaller size may."""


class TooSlow(TooLarge):
    """One frame would take too long on the device."""


class WorkerLost(MangekyoError):
    """The process that held a driver crashed, or was killed."""


class WorkerHung(WorkerLost):
    """The process that held a driver stopped making progress."""


class DriverError(MangekyoError):
    """A call into a GPU driver failed."""


class CompileError(MangekyoError):
    """A kernel did not compile."""


class WrongResult(MangekyoError):
    """The GPU's output differs from the CPU's reference."""
