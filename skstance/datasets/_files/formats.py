"""From a file of any supported kind to a table of cells, indexed by line or row number."""

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from zipfile import BadZipFile, ZipFile

import chardet
import pandas as pd
from python_calamine import CalamineError

from skstance.datasets._files.delimited import read_delimited
from skstance.datasets._files.header import ROWS_TO_SEARCH, ColumnFinder, NoHeaderError

_DECOMPRESS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
}
_DAMAGE = BadZipFile, CalamineError, EOFError, OSError, lzma.LZMAError, zlib.error


@dataclass(frozen=True)
class TableReader:
    finder: ColumnFinder
    encoding: str | None
    quoted: bool | None
    sheet: str | None
    member: str | None

    def read(self, path: Path) -> pd.DataFrame:
        data = path.read_bytes()
        try:
            return self._parse(data, PurePath(path.name.lower()))
        except _DAMAGE as error:
            raise ValueError(f"it is damaged, or not what its name says: {error}") from error

    def _parse(self, data: bytes, name: PurePath) -> pd.DataFrame:
        if not data:
            raise ValueError("it is empty.")
        if name.suffix in _DECOMPRESS:
            return self._parse(_DECOMPRESS[name.suffix](data), name.with_suffix(""))
        if name.suffix == ".zip":
            return self._parse(*self._unzip(data))
        if name.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            return self._read_workbook(data)
        if name.suffix in (".parquet", ".pq"):
            return _read_parquet(data)
        if name.suffix in (".jsonl", ".ndjson", ".json"):
            return _read_json(self._decode(data))
        return read_delimited(self._decode(data), self.finder, self.quoted, name.suffix == ".csv")

    def _decode(self, data: bytes) -> str:
        encoding = self.encoding or chardet.detect(data, max_bytes=len(data))["encoding"]
        try:
            return data.decode(encoding or "utf-8").removeprefix("\ufeff")
        except (LookupError, UnicodeDecodeError) as error:
            raise ValueError(f"it is not text, or needs another encoding=: {error}.") from error

    def _unzip(self, data: bytes) -> tuple[bytes, PurePath]:
        with ZipFile(io.BytesIO(data)) as archive:
            names = [
                name
                for name in archive.namelist()
                if not name.endswith(("/", ".DS_Store")) and not name.startswith("__MACOSX/")
            ]
            name = _choose_one(names, self.member, "member")
            return archive.read(name), PurePath(name.lower())

    def _read_workbook(self, data: bytes) -> pd.DataFrame:
        sheets = pd.read_excel(
            io.BytesIO(data),
            sheet_name=None,
            header=None,
            dtype=object,
            keep_default_na=False,
            engine="calamine",
        )
        with_posts = []
        for name, cells in sheets.items():
            with suppress(NoHeaderError):
                self._below_header(cells)
                with_posts.append(name)
        candidates = with_posts if with_posts and self.sheet is None else list(sheets)
        return self._below_header(sheets[_choose_one(candidates, self.sheet, "sheet")])

    def _below_header(self, cells: pd.DataFrame) -> pd.DataFrame:
        at = self.finder.choose_header(cells.head(ROWS_TO_SEARCH).to_numpy().tolist())
        table = cells.set_axis(pd.RangeIndex(1, len(cells) + 1, name="row"))
        return table.iloc[at + 1 :].set_axis(cells.iloc[at].tolist(), axis="columns")


def _choose_one(names: list[str], given: str | None, argument: str) -> str:
    if given in names or (given is None and len(names) == 1):
        return given or names[0]
    raise ValueError(f"choose one of {names!r:.2000} with {argument}= (got {given!r}).")


def _read_parquet(data: bytes) -> pd.DataFrame:
    table = pd.read_parquet(io.BytesIO(data), dtype_backend="numpy_nullable")
    table = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))


def _read_json(text: str) -> pd.DataFrame:
    is_array = text.lstrip().startswith("[")
    unit, records = "record" if is_array else "line", {}
    # Not splitlines, which also breaks at characters that JSON allows within a string.
    for number, part in enumerate([text] if is_array else io.StringIO(text, newline=None), 1):
        if part.strip():
            try:
                records[number] = json.loads(part)
            except json.JSONDecodeError as error:
                line = error.lineno if is_array else number
                raise ValueError(f"line {line} is not valid JSON: {error.msg}.") from error
    if is_array:
        records = dict(enumerate(records[1], 1))
    for number, record in records.items():
        if not isinstance(record, dict):
            raise ValueError(f"{unit} {number} is not an object with keys: {record!r:.80}.")
    return pd.DataFrame(list(records.values()), pd.Index(list(records), name=unit), dtype=object)
