"""Tables of numbers as spreadsheets save them: any delimiter, decimal commas, titles, empty rows and columns."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from scatterfill.errors import ScatterfillError
from scatterfill.formats.source import read_text

NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf|infinity)", re.I | re.A)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 may be a thousand and more
COMMENT = re.compile(r"[#%](?!N/A|[A-Z/0]+[!?]|#+$)")  # but not a spreadsheet's #DIV/0! or ####
SETTING = re.compile(r"[#%\s]*([^\W\d][^=:]*?)\s*[=:]\s*(.*)")
BROKEN = re.compile(r"[-+.\d]*\d(?!.*[a-z]{3})|#", re.I)  # a mistyped number or a spreadsheet's error
UNIT = re.compile(r"deg(rees?)?|°|rad(ians?)?|[cmµn]?m|[kmg]?hz|a\.u\.|-", re.I)
GAPS = ("", "na", "n/a", "#n/a")

Row = tuple[int, list[str]]  # the line number and the cells


@dataclass
class Table:
    settings: list[tuple[int, str, str]]  # line, name and value of each `name = value` above the data
    header: list[str]  # empty strings where the file has none
    roles: list[str | None]  # what each column's name stands for
    rows: list[Row]

    def columns(self, *required: str) -> dict[str, int] | None:
        """The column of each role. Those without a known name take the `required` roles in order, if that fits."""
        named = {role: index for index, role in enumerate(self.roles) if role}
        if named.keys() >= set(required):
            return named
        rest = [index for index, role in enumerate(self.roles) if role is None or role in required]
        if len(rest) != len(required):
            return None
        placed = dict(zip(required, rest, strict=True))
        return named | placed if all(self.roles[index] in (None, role) for role, index in placed.items()) else None

    def cells(self, column: int) -> Iterator[tuple[int, str]]:
        for line, cells in self.rows:
            if column >= len(cells):
                raise ScatterfillError(f"line {line} is truncated: it has {len(cells)} of {len(self.header)} cells")
            yield line, cells[column]

    def numbers(self, column: int, name: str, *, gaps: bool = False) -> np.ndarray:
        """A column's finite values. With `gaps`, an empty cell is NaN."""
        values = np.array([np.nan if cell.lower() in GAPS else number(cell, line) for line, cell in self.cells(column)])
        self.refuse(np.isinf(values), f"{name} is infinite")
        self.refuse(np.isnan(values) & (not gaps), f"{name} is missing")
        return values

    def refuse(self, flags: np.ndarray, cause: str) -> None:
        if flags.any():
            raise ScatterfillError(f"line {self.rows[flags.argmax()][0]}: {cause}")


def number(cell: str, line: int) -> float:
    if not NUMBER.fullmatch(cell):
        raise ScatterfillError(f"line {line}: {cell[:40]!r} is not a number")
    return float(cell.replace(",", "."))


def words(name: str) -> str:
    """A name in lower case, with one space between its words."""
    return " ".join(re.findall(r"[^\W_]+|[°|]", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower()))


def role_of(name: str, patterns: Mapping[str, str]) -> str | None:
    return next((role for role, pattern in patterns.items() if re.search(pattern, words(name))), None)


def read_table(path: Path, patterns: Mapping[str, str]) -> Table:
    """Read a table whose columns are recognised by `patterns`, a regular expression for each role."""
    lines = read_text(path).replace("\N{MINUS SIGN}", "-").split("\n")
    try:
        delimiter = max("\t;,| ", key=lambda delimiter: _numeric_rows(lines, delimiter))
        rows = list(_split(lines, delimiter))
    except csv.Error as error:
        raise ScatterfillError(f"not a table of numbers ({error})") from None
    start = _start(rows, patterns)
    above, data = rows[:start], [row for row in rows[start:] if not COMMENT.match(row[1][0])]
    if not data:
        raise ScatterfillError("there are no rows of numbers")
    _check_decimal_mark(data, delimiter)
    header = _header(above, data[0][1], patterns, delimiter)
    # A stray cell on the right is refused below. Columns that are empty throughout are dropped.
    width = max(_width(header), _width(data[0][1]) if not any(header) else 0)
    for line, cells in data:
        if any(cells[width:]):
            raise ScatterfillError(f"line {line} has {_width(cells)} cells, but the table has {width} columns")
    header = (header + [""] * width)[:width]
    kept = [i for i in range(width) if header[i] or any(i < len(cells) and cells[i] for _, cells in data)]
    if len(kept) < width:
        header, data = [header[i] for i in kept], [(n, [cells[i] for i in kept if i < len(cells)]) for n, cells in data]
    roles = [role_of(name, patterns) for name in header]
    if twice := [name for name, role in zip(header, roles, strict=True) if role and roles.count(role) > 1]:
        raise ScatterfillError(
            f"the columns {', '.join(map(repr, twice))} are ambiguous: keep or name only one of a kind"
        )
    settings = [(line, *found) for line, cells in above if (found := _setting(cells, delimiter))]
    return Table(settings, header, roles, data)


def _split(lines: list[str], delimiter: str) -> Iterator[Row]:
    """The rows that are not empty."""
    trimmed = map(str.strip, lines) if delimiter == " " else lines
    reader, line = csv.reader(trimmed, delimiter=delimiter, skipinitialspace=True), 1
    for cells in reader:
        # A quoted note may span lines, but not swallow rows of numbers.
        if reader.line_num > line and any(_count(text.split(delimiter)) > 1 for text in lines[line : reader.line_num]):
            raise ScatterfillError(f"line {line} has an unclosed quote")
        if any(stripped := [cell.strip() for cell in cells]):
            yield line, stripped
        line = reader.line_num + 1


def _numeric_rows(lines: list[str], delimiter: str) -> int:
    """How many of the first lines this delimiter splits into several numbers."""
    sample = islice(filter(str.strip, lines), 200)
    return sum(_count(cells) > 1 for line in sample for _, cells in _split([line], delimiter))


def _count(cells: list[str]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _width(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _names(cells: list[str], patterns: Mapping[str, str]) -> bool:
    """Whether a row names several known columns."""
    return not _count(cells) and len({role_of(cell, patterns) for cell in cells} - {None}) > 1


def _units(cells: list[str]) -> bool:
    return (
        not _count(cells)
        and not any(map(BROKEN.match, cells))
        and any(UNIT.fullmatch(cell.strip("()[]")) for cell in cells)
    )


def _start(rows: list[Row], patterns: Mapping[str, str]) -> int:
    """The index of the first data row. A broken row counts as data, so that it is reported and not dropped."""
    start, below_header = None, False
    for index, (_, cells) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        setting = SETTING.fullmatch(" ".join(filled)) or (not below_header and role_of(filled[0], patterns))
        if _names(cells, patterns):
            start, below_header = None, True
        elif setting or COMMENT.match(cells[0]) or _units(cells):
            continue
        elif _count(cells) >= max(2, len(filled) / 2):
            return index if start is None else start
        elif start is None and (below_header or _count(cells) or all(map(BROKEN.match, filled))):
            start = index
    return len(rows) if start is None else start


def _header(above: list[Row], first: list[str], patterns: Mapping[str, str], delimiter: str) -> list[str]:
    """The last row above the data that names known columns, or else one with a name for each column."""
    candidates = [cells[1:] if delimiter == " " and cells[0] in "#%" else cells for _, cells in reversed(above)]
    for index, cells in enumerate(candidates):
        if _names(cells, patterns) and (delimiter != " " or len(cells) == len(first)):
            units = candidates[index - 1] if index and _units(candidates[index - 1]) else []
            return [f"{name} {''.join(units[i : i + 1])}".strip() if name else "" for i, name in enumerate(cells)]
    last = candidates[0] if candidates else []
    return last if _width(last) == _width(first) and not _count(last) and not _setting(last, delimiter) else []


def _setting(cells: list[str], delimiter: str) -> tuple[str, str] | None:
    """`k = 5` in one cell or spread over several, or a name and a value side by side."""
    filled = [cell for cell in cells if cell]
    if found := SETTING.fullmatch(delimiter.join(filled)):
        return found[1].strip(delimiter), found[2].strip(delimiter + " ")
    return (filled[0], filled[1]) if len(filled) == 2 else None


def _check_decimal_mark(rows: list[Row], delimiter: str) -> None:
    """Refuse numbers in which a point or comma may separate thousands."""

    def marked(mark: str) -> Iterator[tuple[int, str]]:
        return ((line, cell) for line, cells in rows for cell in cells if mark in cell and NUMBER.fullmatch(cell))

    point, comma = next(marked("."), None), next(marked(","), None)
    if point and comma:
        raise ScatterfillError(
            f"line {comma[0]} has a decimal comma ({comma[1]}) but line {point[0]} a point ({point[1]}); "
            "use one decimal mark and no thousands separators"
        )
    mark, doubtful = (".", point) if delimiter == ";" else (",", comma)
    if doubtful and all(GROUPED.fullmatch(cell) for _, cell in marked(mark)):
        raise ScatterfillError(
            f"line {doubtful[0]}: {mark!r} in {doubtful[1]} may mark decimals or thousands; "
            "write commas between cells and points in numbers"
        )
