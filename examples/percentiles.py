"""Percentiles for each key over many Parquet files, alone or on Spark.

Usage: percentiles.py FOLDER KEY VALUE OUT.parquet [--spark]
"""

import argparse

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

import steppe


def wanted(value: str) -> list[steppe.Aggregation]:
    return [
        steppe.Aggregation(
            value, "percentile_approx", percentiles=[0.5, 0.95, 0.99], name="p50_95_99"
        ),
        steppe.Aggregation(value, "count", name="count"),
    ]


def alone(folder: str, key: str, value: str) -> pa.Table:
    groups = steppe.Aggregator(key, wanted(value))
    for batch in steppe.batches(ds.dataset(folder).scanner(columns=[key, value]).to_reader()):
        groups.add(batch)
    return pa.table(groups.result())


def on_spark(folder: str, key: str, value: str) -> pa.Table:
    from pyspark.sql import SparkSession

    import steppe.spark

    frame = SparkSession.builder.getOrCreate().read.parquet(folder)
    return steppe.spark.group_by(frame, key, wanted(value)).toArrow()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("folder", "key", "value", "out"):
        parser.add_argument(name)
    parser.add_argument("--spark", action="store_true")
    given = parser.parse_args()
    result = (on_spark if given.spark else alone)(given.folder, given.key, given.value)
    pq.write_table(result, given.out)
    print(f"{result.num_rows} keys in {given.out}")


if __name__ == "__main__":
    main()
