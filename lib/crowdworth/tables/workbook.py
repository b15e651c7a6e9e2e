"""A workbook's cells as their owner sees them: with percent signs, merged, and with formulas worked out."""

import io
import re
import warnings
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import tee
from typing import Any
from xml.etree.ElementTree import iterparse

from crowdworth.errors import InputError
from crowdworth.tables.header import Row, Table, find_header, header_cells, in_chunks
from crowdworth.tables.refusals import TableError, quoted
from crowdworth.tables.settings import ReadingOptions
from crowdworth.tables.values import UNSAVED

_LITERALS = re.compile(r'"[^"]*"|[\\_*].')


def open_workbook(data: bytes, options: ReadingOptions) -> Table:
    import openpyxl

    def rows(name: str) -> Iterator[Row]:
        try:
            yield from enumerate(_shown_rows(book[name], never_calculated), 1)
        except (zipfile.BadZipFile, zlib.error, SyntaxError, ValueError) as error:
            raise InputError(f"The sheet {name!r} is damaged ({error}). Save it again.") from error

    try:
        never_calculated = b'fullCalcOnLoad="1"' in zipfile.ZipFile(io.BytesIO(data)).read("xl/workbook.xml")
        # Its warnings are about styles and extensions, which do not affect values.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, zlib.error, SyntaxError, LookupError, OSError) as error:
        raise InputError("This is not a whole .xlsx workbook. Save it as .xlsx or CSV.") from error
    names = [sheet.title for sheet in book.worksheets]
    if options.sheet is not None and options.sheet not in names:
        raise InputError(f"--sheet: there is no {options.sheet!r}. The sheets are {quoted(names)}.")
    visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    unread, tables = {}, {}
    for name in (visible or names) if options.sheet is None else [options.sheet]:
        unread[name], scanned = tee(rows(name))
        if header := find_header(scanned, options):
            tables[name] = header
    best = max((header[:2] for header in tables.values()), default=None)
    found = [name for name, header in tables.items() if header[:2] == best or header.has_question]
    if len(found) > 1:
        likeliest = max(found, key=lambda name: tables[name][:2])
        raise TableError(
            f"Several sheets hold a table: {quoted(found)}. Choose one with --sheet NAME.", sheet=likeliest
        )
    under = unread[found[0]] if found else iter([])
    cells = header_cells(under, tables[found[0]] if found else None)
    return Table(cells, in_chunks(under, len(cells)))


def _shown_rows(sheet: Any, never_calculated: bool) -> Iterator[list[Any]]:
    """Every row of a read-only sheet, less the empty columns, with `UNSAVED` for a formula with no value."""
    merges, unsaved, used = _survey(sheet, never_calculated)
    spanning: dict[int, tuple[int, Any]] = {}  # by column: the last line of a merged cell, and its value
    sheet.reset_dimensions()  # Some programs record them wrongly, which would cut rows off.
    for line, cells in enumerate(sheet.iter_rows(max_col=used[-1] + 1) if used else (), 1):
        row = {column: _shown(cells[column], unsaved) for column in used}
        for left, right, bottom in merges.get(line, ()):
            if left in row:
                # Text merged across a row is a heading, but a number holds for each column.
                across = left and cells[left].data_type == "n"
                covered = [column for column in used if left <= column < (right if across else left + 1)]
                spanning |= dict.fromkeys(covered, (bottom, row[left]))
        spanning = {column: merged for column, merged in spanning.items() if merged[0] >= line}
        yield list((row | {column: value for column, (_, value) in spanning.items()}).values())


def _shown(cell: Any, unsaved: set[str]) -> Any:
    if unsaved and getattr(cell, "coordinate", None) in unsaved:
        return UNSAVED + cell.coordinate
    if type(cell.value) not in (int, float) or "%" not in cell.number_format:
        return cell.value
    # A quoted sign is only printed after the number. A bare one also shows it 100 times as large.
    scaled = "%" in _LITERALS.sub("", cell.number_format)
    return f"{Decimal(str(cell.value)).scaleb(2 * scaled):f}%"


def _survey(sheet: Any, never_calculated: bool) -> tuple[dict[int, list], set[str], list[int]]:
    """Merged ranges by first line, formulas with no value, and the columns in use. openpyxl streams none."""
    from openpyxl.utils import column_index_from_string, range_boundaries
    from openpyxl.xml.constants import SHEET_MAIN_NS

    row, merge, formula, value = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("row", "mergeCell", "f", "v"))
    merges, saved, used = defaultdict(list), {}, set()
    with sheet._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == merge:
                left, top, right, bottom = range_boundaries(element.attrib["ref"])
                merges[top].append((left - 1, right, bottom))
            elif element.tag == row:
                for cell in element.iterfind(f"*[{formula}]"):
                    # A formula whose result is empty text has a type, though no value.
                    saved[cell.get("r", "")] = cell.findtext(value) or cell.get("t") == "str"
                column = 0
                for cell in element:
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) if letters else column + 1
                    if len(cell):  # A cell that has only a style has no children.
                        used.add(column - 1)
                element.clear()
    # Some programs write 0 for every formula, and ask the spreadsheet to work them out on opening.
    placeholders = never_calculated and set(saved.values()) == {"0"}
    return merges, {name for name, result in saved.items() if placeholders or not result}, sorted(used)
