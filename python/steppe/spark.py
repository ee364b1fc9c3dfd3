"""Steppe inside the executors of PySpark. It needs `pip install steppe[spark]`.

Each task runs on the GPU that Spark has given it, or else on the default device.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame, functions
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import steppe
from steppe._aggregation import Aggregation, Function
from steppe._protocols import Data
from steppe._streaming import DEFAULT_MEMORY_LIMIT

__all__ = ["group_by", "map_batches"]

# Spark's default for a batch. It also keeps the text of one within 32-bit offsets, as a rule.
_ROWS_A_BATCH = 10_000

# Rows are numbered as by Spark's monotonically_increasing_id.
_ROWS_A_PARTITION = 1 << 33

_NEAREST = {
    pa.string_view(): pa.string(),
    pa.binary_view(): pa.binary(),
    pa.float16(): pa.float32(),
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
}


def map_batches(
    function: Callable[[steppe.Table], Data],
    frame: DataFrame,
    *,
    memory_limit: int | None = DEFAULT_MEMORY_LIMIT,
) -> DataFrame:
    """The rows that `function`, from a `steppe.Table` to a table, makes of each batch of `frame`.

    The driver first calls it on a table with no rows, to learn the result's schema.

    >>> steppe.spark.map_batches(lambda t: steppe.filter(t, t["score"] > 0.5), frame)
    """

    def work(chunks: Iterator[pa.RecordBatch]) -> Iterable[Data]:
        return steppe.map_batches(function, chunks, device=_device(), memory_limit=memory_limit)

    return _in_partitions(frame, work, function(steppe.Table(_no_rows(frame))))


def group_by(
    frame: DataFrame,
    keys: str | Sequence[str],
    aggregations: Iterable[Aggregation | tuple[str | None, Function]] = (),
    *,
    where: str | None = None,
    null_keys: Literal["keep", "drop"] | None = "keep",
    deterministic: bool | None = False,
    memory_limit: int | None = DEFAULT_MEMORY_LIMIT,
) -> DataFrame:
    """`steppe.group_by` as a state for each partition, Spark's shuffle, and a merge by key.

    Masks are given by name.

    >>> p95 = steppe.Aggregation("ms", "percentile_approx", percentiles=[0.95])
    >>> steppe.spark.group_by(frame, "host", [p95, ("ms", "mean")])
    """
    names = [keys] if isinstance(keys, str) else list(keys)
    wanted = [it if isinstance(it, Aggregation) else Aggregation(*it) for it in aggregations]
    masks = [where, *(it.where for it in wanted)]
    if not all(mask is None or isinstance(mask, str) for mask in masks):
        raise TypeError("group_by: on Spark, a mask must be the name of a column")
    used = {*names, *masks, *(it.column for it in wanted)}
    # Spark cannot see which columns a Python function reads, nor send it rows with none.
    frame = frame.select(*_columns([it for it in frame.columns if it in used] or frame.columns[:1]))

    def aggregator(partition: int) -> steppe.Aggregator:
        return steppe.Aggregator(
            names,
            wanted,
            where=where,
            null_keys=null_keys,
            deterministic=deterministic,
            first_row=partition * _ROWS_A_PARTITION,
        )

    def batches(chunks: Iterator[pa.RecordBatch]) -> Iterator[steppe.Table]:
        return steppe.batches(chunks, device=_device(), memory_limit=memory_limit)

    def partial(chunks: Iterator[pa.RecordBatch]) -> Iterable[Data]:
        groups = aggregator(_task().partitionId())
        groups.add(steppe.to_device(no_rows, _device()))
        for batch in batches(chunks):
            groups.add(batch)
        return [groups.state()]

    def final(chunks: Iterator[pa.RecordBatch]) -> Iterable[Data]:
        groups = aggregator(0)
        groups.merge(steppe.to_device(no_state, _device()))
        for batch in batches(chunks):
            groups.merge(batch)
        return [groups.result()]

    sample = aggregator(0)
    no_rows = _no_rows(frame)
    sample.add(no_rows)
    sample_state = sample.state()
    states = _in_partitions(frame, partial, sample_state)
    no_state = pa.table(sample_state).cast(_arrow_schema(states.schema))
    shuffled = states.repartition(*_columns(names)) if names else states.repartition(1)
    return _in_partitions(shuffled, final, sample.result())


def _in_partitions(
    frame: DataFrame, work: Callable[[Iterator[pa.RecordBatch]], Iterable[Data]], sample: Data
) -> DataFrame:
    """What `work` makes of each partition. Its tables have the schema of `sample`."""
    fields = [_for_spark(field) for field in pa.table(steppe.Table(sample)).schema]
    declared = from_arrow_schema(pa.schema(fields), prefer_timestamp_ntz=True)
    given, schema = _arrow_schema(frame.schema), _arrow_schema(declared)

    def run(chunks: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for result in work(chunk.rename_columns(given.names).cast(given) for chunk in chunks):
            table = steppe.to_host(steppe.Table(result))
            for first in range(0, len(table), _ROWS_A_BATCH):
                # A cast of a slice would keep offsets that may not fit.
                rows = np.arange(first, min(first + _ROWS_A_BATCH, len(table)))
                yield from pa.table(steppe.gather(table, rows)).cast(schema).to_batches()

    # mapInArrow would read a dot in a name as a path into a struct.
    return frame.toDF(*map(str, range(len(given)))).mapInArrow(run, declared)


def _for_spark(field: pa.Field) -> pa.Field:
    """With the nearest type that Spark has."""
    kind = field.type
    if pa.types.is_dictionary(kind):
        return _for_spark(field.with_type(kind.value_type))
    if pa.types.is_struct(kind):
        kind = pa.struct([_for_spark(member) for member in kind])
    elif hasattr(kind, "value_field") and not pa.types.is_map(kind):
        kind = pa.list_(_for_spark(kind.value_field))
    return pa.field(field.name, _NEAREST.get(kind, kind))


def _no_rows(frame: DataFrame) -> pa.Table:
    return _arrow_schema(frame.schema).empty_table()


def _arrow_schema(schema: StructType) -> pa.Schema:
    return to_arrow_schema(schema, timezone="UTC")


def _columns(names: Iterable[str]) -> list[Any]:
    return [functions.col("`" + name.replace("`", "``") + "`") for name in names]


def _task() -> TaskContext:
    return TaskContext._getOrCreate()


def _device() -> str | None:
    gpu = _task().resources().get("gpu")
    return None if gpu is None else f"cuda:{gpu.addresses[0]}"
