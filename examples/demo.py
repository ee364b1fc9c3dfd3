"""Filters, gathers and groups a real table on the best device, and checks against pyarrow.

Usage: demo.py [FILE.parquet]

The default table holds the source files of Python's standard library, whose rows are long and
skewed.
"""

import argparse
import statistics
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import steppe

Result = TypeVar("Result")


def standard_library() -> pa.Table:
    root = Path(sysconfig.get_path("stdlib"))
    paths = sorted(path.relative_to(root) for path in root.rglob("*.py"))
    paths = [path for path in paths if path.parts[0] not in ("site-packages", "dist-packages")]
    contents = [(root / path).read_bytes() for path in paths]
    texts = [content.decode(errors="replace") for content in contents]
    return pa.table(
        {
            "path": [str(path) for path in paths],
            "package": pa.array(Path(path.parts[0]).stem for path in paths).dictionary_encode(),
            "size": [len(content) for content in contents],
            "text": texts,
            "lines": [text.splitlines() for text in texts],
        }
    )


def timed(work: Callable[[], Result], context: steppe.Context) -> tuple[Result, float]:
    """The result of `work`, and the median milliseconds to finish it."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        result = work()
        context.synchronize()
        times.append(1e3 * (time.perf_counter() - start))
    return result, statistics.median(times)


def show(
    title: str,
    work: Callable[[], steppe.Table],
    with_pyarrow: Callable[[], pa.Table],
    context: steppe.Context,
    in_any_order: bool = False,
) -> None:
    result, ms = timed(work, context)
    print(f"\n{title}\n{result}\n  Steppe on {context.device}: {ms:.3f} ms")
    try:
        expected, pyarrow_ms = timed(with_pyarrow, context)
    except pa.ArrowException as error:
        print(f"  pyarrow cannot do this: {error}")
        return
    # pyarrow's equality fails on NaN and on the order of a dictionary, and Python's text does not.
    actual = pa.table(result)
    if not actual.equals(expected):
        arrange = sorted if in_any_order else list
        if arrange(map(str, actual.to_pylist())) != arrange(map(str, expected.to_pylist())):
            raise SystemExit("pyarrow gives other rows")
    print(f"  pyarrow, with the same rows: {pyarrow_ms:.3f} ms")


def ranking(source: pa.Table) -> tuple[str, np.ndarray]:
    """A name and a number for each row: the first integer column, or else the row's position."""
    for name, column in zip(source.column_names, source.columns, strict=True):
        if pa.types.is_integer(column.type):
            return name, pc.fill_null(column, 0).to_numpy()
    return "position", np.arange(source.num_rows)


def show_groups(source: pa.Table, table: steppe.Table, context: steppe.Context) -> None:
    """Groups by the column with the fewest distinct values, and finds the integers' extremes."""
    names = [name for name in table.names if table.names.count(name) == 1]
    counts = {name: steppe.approx_count_distinct(table[name], context=context) for name in names}
    print("\napprox_count_distinct")
    for name, count in counts.items():
        print(f"  {name}: {count}")

    # pyarrow tells the two zeros apart, so it could not check float keys.
    candidates = [name for name in names if not pa.types.is_floating(source[name].type)]
    keys = sorted((name for name in candidates if counts[name] > 1), key=counts.get)[:1]
    integers = [name for name in names if pa.types.is_integer(source[name].type)]
    extremes = [(name, function) for name in integers for function in ("min", "max")]
    show(
        f"group_by: the rows and their extremes by {keys}",
        lambda: steppe.group_by(
            table, keys, [(None, "count_all"), *extremes], ordered=True, context=context
        ),
        lambda: source.group_by(keys).aggregate([([], "count_all"), *extremes]),
        context,
        in_any_order=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", nargs="?", type=Path, help="a Parquet file")
    file = parser.parse_args().file
    try:
        source = pq.read_table(file) if file else standard_library()
    except (OSError, pa.ArrowException) as error:
        parser.error(f"cannot read {file or 'the standard library'}: {error!r}")

    context = steppe.Context()
    table, ms = timed(lambda: steppe.to_device(source, context=context), context)
    print(f"Back end: {context.device}\n")
    print(f"{file or 'The standard library'}, {source.nbytes / 1e6:.1f} MB")
    print(f"{table}\n  to_device: {ms:.3f} ms")

    key, values = ranking(source)
    order = np.argsort(values, kind="stable")[::-1].copy()
    is_high = np.zeros(len(order), bool)
    is_high[order[: len(order) // 2]] = True
    mask, indices = (steppe.to_device(array, context=context) for array in (is_high, order))

    show(
        f"filter: the upper half by {key}",
        lambda: steppe.filter(table, mask, context=context),
        lambda: source.filter(is_high),
        context,
    )
    show(
        f"gather: all rows by falling {key}",
        lambda: steppe.gather(table, indices, context=context),
        lambda: source.take(order),
        context,
    )
    show_groups(source, table, context)


if __name__ == "__main__":
    main()
