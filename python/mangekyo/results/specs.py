"""Facts about GPUs that drivers cannot give, such as a price, from the user's CSV file."""

import csv
import io
import math
import re
from pathlib import Path

from mangekyo.errors import UsageError
from mangekyo.results.gpu_names import model_words
from mangekyo.results.importers.source import BadFile, decode, read_bytes

Specs = dict[tuple[str, ...], float]
"""One column, by the words of each GPU's model."""

MAX_GPUS = 100_000

_NAME_COLUMNS = ("gpu", "name", "device")
_HEADER = re.compile(
    rf'(?im)^(?:[^\n]*[,;\t])?[ "]{{0,99}}(?:{"|".join(_NAME_COLUMNS)})[ "]*(?:[,;\t][^\n]*)?\r?$'
)
_OTHER_NAMES = {"cu": ("cus", "compute_units"), "watt": ("watts", "tdp")}
_NOT_KNOWN = ("", "-", "?", "n/a", "#n/a", "na", "nan")
# A spreadsheet saves a cell as it shows it, with its currency or unit.
_NUMBER = re.compile(r"[^\d.,-]*(\d[\d.,' \xa0\u202f\ufffd]*|[.,]\d+)[^\d.,-]*")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def read_specs(path: Path, column: str) -> Specs:
    """The figures in `column`. A GPU whose cell is empty is left out."""
    try:
        return _read(decode(read_bytes(path)), column)
    except (BadFile, csv.Error) as error:
        raise UsageError(f"cannot use {path}: {error}") from None


def _read(text: str, column: str) -> Specs:
    # A title, or Excel's `sep=;`, may stand above the header.
    found = _HEADER.search(text)
    delimiter = max(",;\t", key=(found[0] if found else "").count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    lines = (cells for line in reader if any(cells := [cell.strip() for cell in line]))
    headers = ([name.casefold() for name in cells] for cells in lines)
    header = next((names for names in headers if set(names) & set(_NAME_COLUMNS)), [])
    name_at = _place(header, _NAME_COLUMNS)
    value_at = _place(header, (column, *_OTHER_NAMES.get(column, ())))
    specs: Specs = {}
    for cells in lines:
        where = f"line {reader.line_num}"
        if reader.line_num > MAX_GPUS:
            raise BadFile(f"it is over the limit of {MAX_GPUS:,} lines")
        if any(cells[len(header) :]):
            raise BadFile(f"{where} has more cells than the header: quote a cell that has a comma")
        cells += [""] * (len(header) - len(cells))
        if not cells[name_at] or cells[value_at].casefold() in _NOT_KNOWN:
            continue
        value = _number(cells[value_at], delimiter, where)
        if specs.setdefault(model_words(cells[name_at]), value) != value:
            raise BadFile(f"{where} gives {cells[name_at]!r} a second, different {column}")
    return specs


def _place(header: list[str], names: tuple[str, ...]) -> int:
    places = [at for at, name in enumerate(header) if name in names]
    if len(places) != 1:
        raise BadFile(
            f"its header needs one column called {names[0]!r}, "
            "as in `gpu,cu,bandwidth,tflops,watt,price`"
        )
    return places[0]


def _number(cell: str, delimiter: str, where: str) -> float:
    if re.fullmatch(r"[1-9](?:[.,]\d+)?E[-+]\d\d", cell, re.IGNORECASE):
        return float(cell.replace(",", "."))
    match = _NUMBER.fullmatch(cell)
    digits = re.sub(r"[^\d.,]", "", match[1]) if match else ""
    if _GROUPED.fullmatch(digits):
        if delimiter != ",":
            raise BadFile(f"{where}: {cell!r} may mean thousands or decimals: write it another way")
        digits = digits.replace(",", "")
    # The last mark is the decimal one, unless it recurs, as only a thousands mark does.
    mark = max(".,", key=digits.rfind)
    whole, _, decimals = digits.rpartition(mark) if digits.count(mark) == 1 else (digits, "", "")
    value = float(f"0{re.sub('[.,]', '', whole)}.{decimals}0")
    if not 0 < value < math.inf or (
        match and cell[match.end(1) :].strip().casefold() in ("k", "m")
    ):
        raise BadFile(f"{where}: {cell!r} is not a plain number above 0")
    return value
