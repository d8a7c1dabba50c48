"""Rows into one Parquet file, whose columns and types come from the rows' own annotations."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, BinaryIO, get_args, get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

GROUP_BYTES = 16_000_000
"""How much is gathered for a row group. It bounds the memory that a table takes."""

_TYPES = {
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    str: pa.string(),
    datetime: pa.timestamp("us", "UTC"),
}


class TableWriter:
    def __init__(self, file: BinaryIO, row: type, metadata: dict[str, str]) -> None:
        self.rows = 0
        self._schema = pa.schema([_field(*hint) for hint in get_type_hints(row).items()], metadata)
        self._writer = pq.ParquetWriter(file, self._schema, compression="zstd")
        self._batches: list[Any] = []
        self._bytes = 0

    def add(self, rows: Sequence[Sequence[object]]) -> None:
        if not rows:
            return
        columns = zip(zip(*rows, strict=True), self._schema.types, strict=True)
        batch = pa.record_batch([pa.array(*column) for column in columns], schema=self._schema)
        self._batches.append(batch)
        self.rows += len(rows)
        self._bytes += batch.nbytes
        if self._bytes >= GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._batches:
            self._writer.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._bytes = [], 0

    def close(self) -> None:
        self._writer.close()


def _field(name: str, hint: Any) -> Any:
    plain, *optional = get_args(hint) or (hint,)
    return pa.field(name, _TYPES[plain], nullable=bool(optional))
