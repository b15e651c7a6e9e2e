"""A worksheet's cells as their owner sees them: with percent signs, merged, and with formulas worked out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import iterparse

from crowdworth.tables.values import UNSAVED

_LITERALS = re.compile(r'"[^"]*"|[\\_*].')


def shown_rows(sheet: Any, never_calculated: bool) -> Iterator[list[Any]]:
    """Every row of a read-only openpyxl sheet, with `UNSAVED` for a formula that has no value."""
    merges, unsaved = _survey(sheet, never_calculated)
    spanning: dict[int, tuple[int, Any]] = {}  # by column: the last line of a merged cell, and its value
    sheet.reset_dimensions()  # Some programs record them wrongly, which would cut rows off.
    for line, cells in enumerate(sheet.iter_rows(), 1):
        row = [_shown(cell, unsaved) for cell in cells]
        for left, right, bottom in merges.get(line, ()):
            if left < len(row):
                # Text merged across a row is a heading, but a number holds for each column.
                across = left and cells[left].data_type == "n"
                spanning |= dict.fromkeys(range(left, right if across else left + 1), (bottom, row[left]))
        spanning = {column: merged for column, merged in spanning.items() if merged[0] >= line}
        for column, (_, value) in spanning.items():
            row += [None] * (column + 1 - len(row))
            row[column] = value
        yield row


def _shown(cell: Any, unsaved: set[str]) -> Any:
    if unsaved and getattr(cell, "coordinate", None) in unsaved:
        return UNSAVED + cell.coordinate
    if type(cell.value) not in (int, float) or "%" not in cell.number_format:
        return cell.value
    # A quoted sign is only printed after the number. A bare one also shows it 100 times as large.
    scaled = "%" in _LITERALS.sub("", cell.number_format)
    return f"{Decimal(str(cell.value)).scaleb(2 * scaled):f}%"


def _survey(sheet: Any, never_calculated: bool) -> tuple[dict[int, list], set[str]]:
    """The merged ranges by first line, and the formulas with no value. openpyxl streams neither."""
    from openpyxl.utils import range_boundaries
    from openpyxl.xml.constants import SHEET_MAIN_NS

    row, merge, formula, value = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "mergeCell", "f", "v"))
    merges, saved = defaultdict(list), {}
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == merge:
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                merges[top].append((left - 1, right, bottom))
            elif element.tag == row:
                for cell in element.iterfind(f"*[{formula}]"):
                    # A formula whose result is empty text has a type, though no value.
                    saved[cell.get("r", "")] = cell.findtext(value) or cell.get("t") == "str"
                element.clear()
    # Some programs write 0 for every formula, and ask the spreadsheet to work them out on opening.
    placeholders = never_calculated and set(saved.values()) == {"0"}
    return merges, {name for name, result in saved.items() if placeholders or not result}
