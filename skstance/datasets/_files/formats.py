"""From a file of any supported kind to a table."""

import bz2
import gzip
import io
import json
import lzma
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile

import pandas as pd
import pyarrow as pa
from pyarrow import dataset
from python_calamine import CalamineError

from skstance._input.columns import Column
from skstance.datasets._files.delimited import read_delimited
from skstance.datasets._files.records import read_json
from skstance.datasets._files.table import (
    FREE_BYTES,
    MAX_DEPTH,
    MAX_EXPANSION,
    Table,
    check_expansion,
    check_size,
    choose_one,
)
from skstance.datasets._files.workbooks import read_workbook

_DECOMPRESS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_DAMAGE = BadZipFile, CalamineError, EOFError, OSError, ParseError, lzma.LZMAError, zlib.error


@dataclass(frozen=True)
class TableReader:
    given: dict[str, Column]
    encoding: str | None
    quoted: bool | None
    sheet: str | None
    member: str | None

    def read(self, path: Path) -> Table:
        data, name = None if path.is_dir() else path.read_bytes(), PurePath(path.name.lower())
        try:
            if data is None:
                folder = dataset.dataset(path, format="parquet", partitioning="hive")
                return _read_parquet(list(folder.get_fragments()), folder)
            return self._parse(data, name, FREE_BYTES + MAX_EXPANSION * len(data))
        except _DAMAGE as error:
            raise ValueError(f"it is damaged, or not what its name says: {error}") from error

    def _parse(self, data: bytes, name: PurePath, most_bytes: int, depth: int = 1) -> Table:
        if not data:
            raise ValueError("it is empty.")
        if name.suffix in (".zip", *_DECOMPRESS) and depth <= MAX_DEPTH:
            stream, name = self._unpack(io.BytesIO(data), name)
            data = b"".join(_read_up_to(stream, most_bytes))
            return self._parse(data, name, most_bytes, depth + 1)
        if name.suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
            return read_workbook(data, name.suffix, self.given, self.sheet, most_bytes)
        if name.suffix in (".parquet", ".pq"):
            part = dataset.ParquetFileFormat().make_fragment(pa.BufferReader(data))
            return _read_parquet([part], part)
        if name.suffix in (".jsonl", ".ndjson", ".json"):
            return read_json(self._decode(data))
        return read_delimited(self._decode(data), self.given, self.quoted, name.suffix == ".csv")

    def _decode(self, data: bytes) -> str:
        try:
            # It tells UTF-8, -16 and -32 apart, with or without a byte order mark.
            return data.decode(self.encoding or json.detect_encoding(data)).removeprefix("\ufeff")
        except LookupError as error:
            raise ValueError(f"encoding={self.encoding!r} is unknown.") from error
        except UnicodeDecodeError as error:
            raise ValueError(
                f"line {len(error.object[: error.start + 1].splitlines())} is not text in "
                f"{error.encoding}: {error.object[max(error.start - 20, 0) : error.end + 20]!r}. "
                "Mend that line if it alone is damaged, or pass another encoding=. Excel writes "
                "encoding='cp1252' on Western Windows; 'latin-1' takes any bytes, rightly or not."
            ) from error

    def _unpack(self, file: IO[bytes], name: PurePath) -> tuple[IO[bytes], PurePath]:
        if name.suffix in _DECOMPRESS:
            return _DECOMPRESS[name.suffix](file), name.with_suffix("")
        archive = ZipFile(file)
        names = [
            name
            for name in archive.namelist()
            if not name.endswith(("/", ".DS_Store")) and not name.startswith("__MACOSX/")
        ]
        member = choose_one(names, self.member, "member")
        return archive.open(member), PurePath(member.lower())


def _read_up_to(stream: IO[bytes], most_bytes: int) -> list[bytes]:
    parts: list[bytes] = []
    while part := stream.read(2**24):
        parts.append(part)
        check_expansion(sum(map(len, parts)), most_bytes)
    return parts


def _read_parquet(parts: list[Any], whole: Any) -> Table:
    if not parts:
        raise ValueError("it is a folder with no Parquet file.")
    # Later files may have columns that the first lacks, such as labels.
    schemas = [getattr(whole, "schema", None), *(part.physical_schema for part in parts)]
    schema = pa.unify_schemas([one for one in schemas if one], promote_options="permissive")
    groups = [part.metadata.row_group(at) for part in parts for at in range(part.num_row_groups)]
    packed = sum(
        one.column(at).total_compressed_size for one in groups for at in range(one.num_columns)
    )
    check_expansion(sum(one.total_byte_size for one in groups), FREE_BYTES + MAX_EXPANSION * packed)
    check_size(sum(one.num_rows for one in groups), len(schema))
    if isinstance(whole, dataset.Dataset):
        whole = whole.replace_schema(schema)
    return read_arrow(whole.to_table())


def read_arrow(table: pa.Table) -> Table:
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    table = table.drop_columns([one for one in table.column_names if one.startswith("__index_")])

    def fetch(at: int) -> pd.Series:
        return table.column(at).to_pandas(integer_object_nulls=True).to_numpy(object)

    return Table(table.column_names, pd.RangeIndex(1, len(table) + 1, name="row"), fetch)
