"""Writing a file whole or not at all, and a spreadsheet's cells as what they are."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

MOST_IN_A_CELL = 32_767
# XML has no way to write these.
_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if nothing is raised."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".skstance-") as folder:
        yield (draft := Path(folder, path.name))
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def make_text_cell(sheet: Any, text: str) -> Any:
    """Left to itself, openpyxl stores "=1+1" as a formula and "#N/A" as an error."""
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, _FORBIDDEN.sub("\ufffd", text))
    cell.data_type = "s"
    # So that it stays text when it is edited.
    cell.quotePrefix = text.startswith(("=", "+", "-", "@"))
    return cell
