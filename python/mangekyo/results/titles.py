"""Short names for runs and tests."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from mangekyo.names import api_title
from mangekyo.results.document import Result, Run, Scalar
from mangekyo.results.likeness import gpu_model, gpu_title


def param_text(name: str, value: Scalar) -> str:
    """A param as it is typed: `particles=16M`."""
    if type(value) is int and value:
        for suffix, size in (("G", 2**30), ("M", 2**20), ("k", 2**10)):
            if value % size == 0 and value >= 2**14:
                return f"{name}={value // size}{suffix}"
    return f"{name}={value}"


def run_titles(runs: Sequence[Run], files: Sequence[str | None] = ()) -> list[str]:
    """For each run the first of its label, its file, its GPU and its id that no other run has."""
    labels = _if_unique([run.label for run in runs])
    for at, file in enumerate(_if_unique(files)):
        labels[at] = labels[at] or file
    gpus = _if_unique([" + ".join(gpu_titles(run)) for run in runs])
    ids = _if_unique([run.id for run in runs])
    return [
        labels[at] or gpus[at] or ids[at] or f"{run.id} ({at + 1})" for at, run in enumerate(runs)
    ]


def _if_unique(names: Sequence[str | None]) -> list[str | None]:
    uses = Counter(names)
    return [name if uses[name] == 1 else None for name in names]


def gpu_titles(run: Run) -> list[str]:
    names = dict.fromkeys(gpu_title(row.device, run.system) for row in run.results)
    return [name for name in names if name != "unknown"]


def test_name(row: Result) -> str:
    return f"{row.workload} {row.variant}" if row.variant else row.workload


def row_facts(row: Result) -> dict[str, str]:
    """What could tell two rows of one workload and variant apart, in the order that it is shown."""
    device = row.device
    return {
        **{f"params.{name}": param_text(name, value) for name, value in row.params.items()},
        "library": row.library or "",
        "version": f"v{row.version}",
        "unit": row.unit,
        "backend": "" if row.backend == "unknown" else api_title(row.backend),
        "gpu": gpu_model(device),
        "index": "" if device.index is None else f"#{device.index}",
        "mode": row.mode or "",
        "driver": device.driver,
    }


def test_titles(
    rows: Sequence[Result], shown: Callable[[str], bool] = lambda fact: True
) -> list[str]:
    """Each row's test, with as few of its facts as tell it from the other rows."""
    facts = [{k: v for k, v in row_facts(row).items() if shown(k)} for row in rows]
    titles = [test_name(row) if shown("variant") else row.workload for row in rows]
    names = dict.fromkeys(name for known in facts for name in known)
    several_apis = len({known.get("backend") for known in facts} - {""}) > 1
    for name in sorted(names, key=lambda name: not name.startswith("params.")):
        seen = defaultdict(set)
        for title, known in zip(titles, facts, strict=True):
            seen[title].add(known.get(name))
        titles = [
            f"{title} {known.get(name, '')}".rstrip()
            if len(seen[title]) > 1 or (name == "backend" and several_apis)
            else title
            for title, known in zip(titles, facts, strict=True)
        ]
    return titles


def params_text(params: Mapping[str, Scalar]) -> str:
    return " ".join(param_text(name, value) for name, value in params.items())
