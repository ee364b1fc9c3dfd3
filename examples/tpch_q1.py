"""TPC-H Q1 on decimals, from Parquet files of any size.

Usage: tpchgen-cli parquet --scale-factor 1 --tables lineitem --output-dir data
       tpch_q1.py data/lineitem.parquet
"""

import argparse
from datetime import date

import pyarrow as pa
import pyarrow.dataset as ds

import steppe

KEYS = ["l_returnflag", "l_linestatus"]
COLUMNS = [*KEYS, "l_quantity", "l_extendedprice", "l_discount", "l_tax", "l_shipdate"]
LAST_DAY = date(1998, 9, 2)
WANTED = [
    steppe.Aggregation("l_quantity", "sum", name="sum_qty"),
    steppe.Aggregation("l_extendedprice", "sum", name="sum_base_price"),
    steppe.Aggregation("discounted", "sum", name="sum_disc_price"),
    steppe.Aggregation("charge", "sum", name="sum_charge"),
    steppe.Aggregation("l_quantity", "mean", name="avg_qty"),
    steppe.Aggregation("l_extendedprice", "mean", name="avg_price"),
    steppe.Aggregation("l_discount", "mean", name="avg_disc"),
    steppe.Aggregation(None, "count_all", name="count_order"),
]


def q1(lineitem: steppe.Data, device: str | None = None) -> pa.Table:
    groups = steppe.Aggregator(KEYS, WANTED, where="is_shipped")
    for batch in steppe.batches(lineitem, device=device):
        columns = {name: batch[name] for name in COLUMNS}
        columns["is_shipped"] = batch["l_shipdate"] <= LAST_DAY
        columns["discounted"] = batch["l_extendedprice"] * (1 - batch["l_discount"])
        columns["charge"] = columns["discounted"] * (1 + batch["l_tax"])
        groups.add(steppe.Table(columns))
    return pa.Table.from_pylist(
        sorted(pa.table(groups.result()).to_pylist(), key=lambda row: [row[key] for key in KEYS])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("lineitem", help="a Parquet file, or a folder of them")
    result = q1(ds.dataset(parser.parse_args().lineitem).scanner(columns=COLUMNS).to_reader())
    print(*result.column_names, sep=",")
    for row in result.to_pylist():
        print(*row.values(), sep=",")


if __name__ == "__main__":
    main()
