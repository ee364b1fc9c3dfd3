"""steppe.spark on a local Spark with two workers."""

from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import steppe

pytest.importorskip("pyspark")
from pyspark.errors import PythonException
from pyspark.sql import functions

import steppe.spark

ROWS = 30_000


@pytest.fixture(scope="module")
def source():
    rng = np.random.default_rng(1)
    numbers = rng.integers(-1000, 1000, ROWS)
    return pa.table(
        {
            "k.1": pa.array([f"key {n}" for n in numbers % 50], mask=numbers % 50 == 0),
            "n": pa.array(numbers, mask=numbers % 7 == 0),
            "x": rng.exponential(size=ROWS),
            "price": pa.array([Decimal(int(n)) / 100 for n in numbers], pa.decimal128(9, 2)),
            "ok": numbers > 0,
        }
    )


@pytest.fixture(scope="module")
def frame(spark, source):
    return spark.createDataFrame(source).repartition(3).cache()


def rows_of(table):
    return sorted(table.to_pylist(), key=repr)


def test_any_function_maps_over_a_frame(spark, frame, source):
    def work(table):
        kept = steppe.filter(table, table["ok"] & (table["x"] > 1))
        return steppe.Table(
            {"key": steppe.strings.to_upper(kept["k.1"]), "twice": kept["price"] * 2}
        )

    found = steppe.spark.map_batches(work, frame, memory_limit=1 << 20).toArrow()
    assert found.schema == pa.table(work(steppe.Table(source))).schema
    assert rows_of(found) == rows_of(pa.table(work(steppe.Table(source))))


def test_types_that_spark_lacks_take_the_nearest(spark):
    made = {
        "hash": pa.array([2**64 - 1], pa.uint64()),
        "signature": pa.array([[2**32 - 1, 0]], pa.list_(pa.uint32(), 2)),
        "word": pa.array(["a"]).dictionary_encode(),
        "view": pa.array(["b"], pa.string_view()),
        "when": pa.array([{"local": datetime(2024, 1, 1), "day": date(2024, 1, 1)}]),
        "instant": pa.array([datetime(2024, 1, 1, tzinfo=UTC)]),
    }
    frame = steppe.spark.map_batches(lambda rows: pa.table(made)[: len(rows)], spark.range(1))
    assert frame.toArrow().to_pylist() == pa.table(made).to_pylist()


def test_group_by_equals_sparks_own(frame):
    p90 = steppe.Aggregation("x", "percentile_approx", percentiles=[0.9], name="p90")
    good = steppe.Aggregation(None, "count_all", where="ok")
    wanted = [("n", "sum"), ("price", "mean"), ("n", "count_distinct"), ("x", "max"), good, p90]
    found = steppe.spark.group_by(frame, "k.1", wanted).toArrow().sort_by("k.1")
    expected = frame.groupBy("`k.1`").agg(
        functions.sum("n"),
        functions.mean("price"),
        functions.count_distinct("n"),
        functions.max("x"),
        functions.count_if("ok"),
        functions.percentile("x", [0.89, 0.91]),
    )
    *exact, bounds = expected.toArrow().sort_by("k.1").columns
    assert [it.to_pylist() for it in found.columns[:-1]] == [it.to_pylist() for it in exact]
    for (value,), (low, high) in zip(found["p90"].to_pylist(), bounds.to_pylist(), strict=True):
        assert low <= value <= high


def test_rows_are_numbered_as_spark_numbers_them(spark):
    frame = spark.range(100, numPartitions=4).withColumn(
        "row", functions.monotonically_increasing_id()
    )
    wanted = [("id", "arg_max"), ("row", "last"), ("id", "first")]
    assert tuple(steppe.spark.group_by(frame, [], wanted).first()) == (
        3 << 33 | 24,
        3 << 33 | 24,
        0,
    )


def test_no_rows_give_no_groups_or_one_total(frame):
    none = frame.where("n > 1000")
    assert steppe.spark.group_by(none, "ok", [("n", "sum")]).collect() == []
    total = steppe.spark.group_by(none, [], [(None, "count_all"), ("n", "sum")])
    assert [tuple(row) for row in total.collect()] == [(0, None)]


def test_errors_surface_from_the_driver_or_the_task(frame):
    with pytest.raises(KeyError, match="missing"):
        steppe.spark.group_by(frame, "missing")
    with pytest.raises(TypeError, match="name of a column"):
        steppe.spark.group_by(frame, "ok", where=[True])
    failing = steppe.spark.map_batches(lambda t: steppe.Table({"y": 1 / (t["n"] - 1)}), frame)
    with pytest.raises(PythonException, match="divides by zero"):
        failing.collect()
