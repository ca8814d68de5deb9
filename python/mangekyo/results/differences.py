"""What differs between the systems that a comparison's sides ran on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mangekyo.names import api_title
from mangekyo.results.comparison import Difference
from mangekyo.results.likeness import gpu_model
from mangekyo.results.pairing import Part

_VARIABLE = "$"


def differences(parts: Sequence[Part], *, per_api: bool) -> list[Difference]:
    """`per_api` keeps each API's driver apart, for sides that share their APIs."""
    known = []
    for part in parts:
        values: dict[str, dict[str, None]] = defaultdict(dict)
        for what, value in _facts(part, per_api):
            if value not in (None, "", "unknown"):
                values[what][str(value)] = None
        known.append({what: ", ".join(sorted(seen)) for what, seen in values.items()})
    found = []
    for what in dict.fromkeys(what for facts in known for what in facts):
        texts = [facts.get(what) for facts in known]
        # A fact that one side did not record may be the same there. A variable is truly unset.
        distinct = set(texts) if what.startswith(_VARIABLE) else set(texts) - {None}
        if len(distinct) > 1:
            found.append(Difference(what=what, values=texts))
    return _with_one_driver(found, known[0]) if per_api else found


def _with_one_driver(found: list[Difference], facts: Iterable[str]) -> list[Difference]:
    """One package often brings every API's driver, and then one line says so."""
    drivers = [difference for difference in found if difference.what.endswith(" driver")]
    apis = sum(what.endswith(" driver") for what in facts)
    if len(drivers) != apis or len({tuple(each.values) for each in drivers}) != 1:
        return found
    drivers[0].what = "driver"
    return [difference for difference in found if difference not in drivers[1:]]


def _facts(part: Part, per_api: bool) -> Iterator[tuple[str, object]]:
    for row in part.rows:
        device = row.device
        api = api_title(row.backend) if per_api else "API"
        yield "GPU", gpu_model(device)
        yield f"{api} driver" if per_api else "driver", device.driver
        yield f"{api} version", device.api_version
        yield f"{api} layer", device.layer or "none"
        yield "compute units", device.compute_units
        yield "mode", row.mode
        yield from ((name.replace("_", " "), value) for name, value in device.details.items())
    sensors = [row.sensors for row in part.rows if row.sensors]
    if sensors:
        reasons = {reason for each in sensors for reason in each.throttled}
        yield from (("throttled", reason) for reason in reasons or {"no"})
        yield "GPU shared", "yes" if any(each.shared for each in sensors) else "no"
    run, system = part.run, part.run.system
    yield "measured by", f"{run.source} {run.source_version or ''}".strip()
    yield "host", system.host
    yield "OS", system.os
    yield "kernel", system.kernel
    yield "CPU", system.cpu
    yield "cores", system.cores
    yield "governor", system.governor
    yield "RAM", system.memory_bytes and f"{system.memory_bytes / 2**30:.0f} GiB"
    yield from system.details.items()
    yield from ((_VARIABLE + name, value) for name, value in system.environment.items())
