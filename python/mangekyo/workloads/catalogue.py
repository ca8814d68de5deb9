"""Finds workloads: Mangekyo's own by name, and a user's by the path of their file."""

import inspect
import pkgutil
import sys
import traceback
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

import mangekyo.workloads
from mangekyo.errors import UsageError
from mangekyo.names import choose
from mangekyo.workloads.base import Unit, Workload

SUITES = ("core", "compute", "all")
_CORE_ORDER = ("stream", "nbody", "stress", "synthpeak", "render3d")


def _defined_in(module: ModuleType) -> list[type[Workload]]:
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, Workload)
        and value.__module__ == module.__name__
        and not inspect.isabstract(value)
    ]


@cache
def built_in() -> dict[str, Workload]:
    package = mangekyo.workloads
    names = [module.name for module in pkgutil.iter_modules(package.__path__)]
    found = {
        kind.name: kind()
        for name in names
        for kind in _defined_in(import_module(f"{package.__name__}.{name}"))
    }
    others = sorted(found.keys() - _CORE_ORDER, key=lambda name: (not found[name].suite, name))
    return {name: found[name] for name in (*_CORE_ORDER, *others)}


def blame(error: BaseException, path: Path) -> str:
    """An error, after the last line of a user's file that led to it."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}"
    return f"{path}{f':{lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"


@cache
def _from_file(path: Path) -> list[Workload]:
    spec = spec_from_file_location(f"mangekyo_workload_{path.stem}", path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise UsageError(f"there is no workload file {path}")
    module = sys.modules[spec.name] = module_from_spec(spec)
    sys.path.append(str(path.parent))  # for its neighbours, as when it runs as a script
    try:
        spec.loader.exec_module(module)
        workloads = [kind() for kind in _defined_in(module)]
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load {blame(error, path)}") from error
    finally:
        sys.path.remove(str(path.parent))
    if not workloads:
        raise UsageError(f"{path} defines no subclass of Workload with a `plan` method")
    for each in workloads:
        if not isinstance(getattr(each, "unit", None), Unit) or not getattr(each, "ladder", None):
            raise UsageError(f"{each.name} in {path} needs a `unit` and a `ladder` of sizes")
        if each.name in (*built_in(), *SUITES):
            raise UsageError(f"{path}: Mangekyo has its own {each.name}, so choose another name")
    return workloads


def find(name: str) -> list[tuple[Workload, Path | None]]:
    """The workloads that a name, a suite or a path means, each with its file if it is a user's."""
    if name.casefold().endswith(".py"):
        path = Path(name).expanduser().absolute()
        _from_file.cache_clear()  # it may have been edited since the last run
        return [(workload, path) for workload in _from_file(path)]
    own = built_in()
    chosen = choose("workload", name, [*own, *SUITES])
    return [(each, None) for each in own.values() if chosen in (each.name, each.suite, "all")]


def load(name: str, path: Path | None) -> Workload:
    if path is None:
        return built_in()[name]
    return next(workload for workload in _from_file(path) if workload.name == name)
