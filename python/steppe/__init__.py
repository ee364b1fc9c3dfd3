"""Apache Arrow operators for the GPU and the CPU, with no performance cliffs.

Every function takes Steppe's own tables and columns, Arrow producers such as pyarrow, Polars,
pandas and DuckDB, and DLPack producers such as NumPy, torch and CuPy. It runs where its inputs are.

>>> table = steppe.to_device(pyarrow.table({"n": [1, 2, 3]}))
>>> pyarrow.table(steppe.filter(table, [True, False, True]))
"""

from steppe import compute, convert, strings, text
from steppe._aggregation import Aggregation
from steppe._core import (
    Aggregator,
    Column,
    Context,
    Counters,
    Table,
    __version__,
    approx_count_distinct,
    concatenate,
    devices,
    filter,
    filter_indices,
    gather,
    group_by,
    group_by_final,
    group_by_merge,
    group_by_partial,
    merge_tdigest,
    percentile_approx,
    tdigest,
    to_device,
    to_host,
)
from steppe._protocols import Data, MemoryResource
from steppe._streaming import batches, map_batches

__all__ = [
    "Aggregation",
    "Aggregator",
    "Column",
    "Context",
    "Counters",
    "Data",
    "MemoryResource",
    "Table",
    "__version__",
    "approx_count_distinct",
    "batches",
    "compute",
    "concatenate",
    "convert",
    "devices",
    "filter",
    "filter_indices",
    "gather",
    "group_by",
    "group_by_final",
    "group_by_merge",
    "group_by_partial",
    "map_batches",
    "merge_tdigest",
    "percentile_approx",
    "strings",
    "tdigest",
    "text",
    "to_device",
    "to_host",
]
