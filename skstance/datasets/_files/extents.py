"""How far a workbook's sheets reach, before they are loaded as full rectangles."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

# A sheet may span so many cells, and so many more for each that is filled.
_FREE_CELLS, _MAX_SPARSITY = 2_000_000, 20
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

# A sheet's name, its last filled row and column, and its count of filled cells.
Extent = tuple[str, int, int, int]


def refuse_far_cells(archive: ZipFile, wanted: str | None) -> None:
    extents: Iterator[Extent]
    if "xl/workbook.xml" in archive.namelist():
        # Its other sheets are never loaded, whereas OpenDocument's all are.
        extents = (one for one in _measure_excel(archive) if wanted in (None, one[0]))
        remedy = ", or name another with sheet="
    elif "content.xml" in archive.namelist():
        extents, remedy = _measure_open_document(archive), ""
    else:
        return
    for name, n_rows, n_columns, n_filled in extents:
        if n_rows * n_columns > _FREE_CELLS + _MAX_SPARSITY * n_filled:
            raise ValueError(
                f"the sheet {name!r} reaches row {n_rows:,} and column {n_columns:,} with only "
                f"{n_filled:,} cells filled, which is past the limit. Delete its far cells{remedy}."
            )


def _measure_excel(archive: ZipFile) -> Iterator[Extent]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): link.get("Target", "").removeprefix("/xl/") for link in links}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        path = next(paths[link] for key, link in sheet.items() if key.endswith("}id"))
        if cells := _FILLED_CELL.findall(archive.read(f"xl/{path}")):
            last = max({letters for letters, _ in cells}, key=lambda one: (len(one), one))
            n_columns = sum((letter - 64) * 26**at for at, letter in enumerate(last[::-1]))
            yield sheet.get("name", ""), max(int(row) for _, row in cells), n_columns, len(cells)


def _measure_open_document(archive: ZipFile) -> Iterator[Extent]:
    for sheet in ElementTree.fromstring(archive.read("content.xml")).iter(f"{_TABLE}table"):
        at_row = n_rows = n_columns = n_filled = 0
        for row in sheet.iter(f"{_TABLE}table-row"):
            at_row, at_column = at_row + int(row.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in row:
                at_column += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                if any(key.endswith("}value-type") for key in cell.attrib):
                    n_rows, n_columns, n_filled = at_row, max(n_columns, at_column), n_filled + 1
        yield sheet.get(f"{_TABLE}name", ""), n_rows, n_columns, n_filled
