"""3DMark: a `.3dmark-result` archive, or the `Arielle.xml` from one.

These files also hold licence keys, user names and paths. Only the fields named here are read.
"""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from typing import NamedTuple
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from mangekyo.results.document import DeviceInfo, Result, Run
from mangekyo.results.importers import build
from mangekyo.results.importers.source import BadFile, check_size, decode, find_xml

SOURCE = "3DMark"
WORKLOAD = "3dmark"

_UNITS = {"": "score", "DRAW_CALLS_PER_SECOND": "draw calls/s", "FPS": "fps"}
_NOT_MEASUREMENTS = re.compile("ForPass$|TargetFps|Throttled")
_GRAPHICS_SCORE = re.compile(r"(\w+)GraphicsScore(?:Dx12|DX12|DX|Vulkan|VK)?(|P|E|X|R|LT)")
_PRESETS = {"E": "Entry", "X": "Extreme", "R": "Ultra", "LT": "Light"}
_APIS = {
    "vulkan": re.compile("Vulkan|VK"),
    "dx11": re.compile("Dx11|FireStrike|SkyDiver|CloudGate|IceStorm|3DMark11"),
    "dx12": re.compile("Dx12|DX|TimeSpy|NightRaid|PortRoyal|SpeedWay"),
    "mantle": re.compile("Mantle"),
}


class _Figure(NamedTuple):
    name: str
    value: Element | None
    result: Element


def read_archive(data: bytes) -> list[Run]:
    try:
        with ZipFile(BytesIO(data)) as archive:
            check_size(sum(member.file_size for member in archive.infolist()))
            members = {member.filename.casefold(): member for member in archive.infolist()}
            texts = {}
            for name in members.keys() & {"arielle.xml", "result.xml", "si.xml"}:
                with archive.open(members[name]) as file:
                    # Reading no more than the stated size keeps a false one from filling memory.
                    texts[name] = decode(file.read(members[name].file_size))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        if isinstance(error, BadFile):
            raise
        raise BadFile(f"the archive is cut off or damaged: {error}") from error
    # 3DMark 11 has no Arielle.xml, and keeps the same things in Result.xml.
    runs = read(texts.get("arielle.xml") or texts.get("result.xml", ""), texts.get("si.xml", ""))
    if runs is None:
        raise BadFile("the archive holds no 3DMark result: unpack other tools' files first")
    return runs


def read(text: str, system_info: str = "") -> list[Run] | None:
    root = find_xml(text, "benchmark") if "<application_info>" in text else None
    if root is None:
        if "<passIndex>" in text:
            raise BadFile("3DMark's Result.xml names no GPU: import the .3dmark-result file")
        return None
    info = _pairs(root, "info")
    settings = _pairs(root, "setting")
    # The whole of SI.xml is megabytes, and only these two parts are needed.
    cards = find_xml(system_info, "GPUZ_Info")
    query = find_xml(system_info, "Direct_Query_Info")
    gpu = _device(settings.get("adapter_name"), cards)
    affixes = _affixes(root) if info.get("application_name") == "3DMark 11" else ("", "")
    rows = [
        row
        for figure in _figures(root)
        if (row := _row(figure, affixes, settings.get("backend"), gpu)) is not None
    ]
    machine = None if query is None else build.system(query.findtext("OS"), query.findtext("CPU"))
    started = build.moment(info.get("benchmark_start_time"))
    version = info.get("application_version")
    return [build.run(SOURCE, rows, machine, started=started, version=version)]


def api_of(name: str) -> str:
    """The API that the name of a test or score implies."""
    return next((api for api, marks in _APIS.items() if marks.search(name)), build.UNKNOWN)


def graphics_test(row: Result) -> str | None:
    """The test whose graphics score the row is, under one title whatever the API.

    Other scores depend on the CPU too, and custom settings make a score compare with nothing.
    """
    score = _GRAPHICS_SCORE.fullmatch(row.variant or "")
    if score is None:
        return None
    test = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", score[1])
    return f"{test} {_PRESETS.get(score[2], '')}".strip()


def _pairs(root: Element, tag: str) -> dict[str, str]:
    return {pair.findtext("name", ""): pair.findtext("value", "") for pair in root.iter(tag)}


def _affixes(root: Element) -> tuple[str, str]:
    """3DMark 11's names lack the test and the preset, which leads the overall score: P50336."""
    preset = root.findtext("results/result[name='3DMarkScore']/value", "")[:1]
    return "3DMark11", preset if preset.isalpha() else "Custom"


def _device(tested: str | None, gpuz: Element | None) -> DeviceInfo:
    cards = [] if gpuz is None else gpuz.findall("GPUs/GPU")
    names = [card.findtext("CARD_NAME", "") for card in cards]
    # Older tests do not name their adapter, and run on the first.
    name = tested or next(iter(names), None)
    if name not in names:
        return build.device(name)
    card = cards[names.index(name)]
    guessed = not tested and len(set(names)) > 1
    return build.device(
        name,
        card.findtext("DRIVER_VER"),
        kind="integrated" if card.findtext("INTEGRATED") == "1" else "discrete",
        memory_bytes=build.mebibytes(card.findtext("MEM_SIZE")),
        details={
            "driver_name": card.findtext("DRIVER_NAME_NICE"),
            "vbios": card.findtext("BIOS_VER"),
            "pcie": card.findtext("BUS_INTERFACE_NAME_AND_SPEED"),
            "assumed": f"the first of {len(names)} GPUs" if guessed else None,
        },
    )


def _figures(root: Element) -> Iterator[_Figure]:
    """The scores, then each workload's own frame rate or failure."""
    # A score over all passes, which has the index -1, replaces one of the same name for a pass.
    results = sorted(root.iterfind("results/result"), key=lambda r: r.get("pass_index") == "-1")
    scored = {result.findtext("name", ""): result for result in results}
    for name in sorted(scored):
        yield _Figure(name, scored[name].find("value"), scored[name])
    for workload in root.iterfind("sets/set/workloads/workload"):
        for result in workload.iterfind("results/result"):
            value = result.find("primary_result")
            name = workload.findtext("name", "")
            if value is not None:
                name = value.get("result_type") or name
            if name not in scored and (value is not None or _failure(result)):
                yield _Figure(name, value, result)


def _failure(result: Element) -> str | None:
    status = result.find("status")
    if status is None or status.get("code", "0") == "0":
        return None
    return f"3DMark status {status.get('code')}: {status.text or 'no reason given'}"


def _row(
    figure: _Figure, affixes: tuple[str, str], api: str | None, gpu: DeviceInfo
) -> Result | None:
    name = figure.name.join(affixes)
    value = Element("value", unit="fps") if figure.value is None else figure.value
    unit = value.get("unit", "")
    failure = _failure(figure.result)
    score = None if failure else build.positive((value.text or "").strip().lstrip("EPX"))
    if _NOT_MEASUREMENTS.search(name) or (unit == "%" and not score and not failure):
        return None
    return build.row(
        WORKLOAD,
        name,
        score,
        "loops" if "LoopsDone" in name else _UNITS.get(unit, unit),
        backend=api or api_of(name),
        params={"pass": build.count(figure.result.get("pass_index"))},
        missing=("failed", failure or f"3DMark gives {value.text or 'no value'}"),
        device=gpu,
        lower_is_better="CpuUtilization" in name,
    )
