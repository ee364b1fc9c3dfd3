"""Times Steppe from Python on each device, beside pyarrow and, if it is installed, Polars.

Usage: compare.py [NAME...]

A name selects the cases whose "operator,shape" starts with it; "overhead" selects the cost of a
call. The shapes are those of the C++ benchmark, with other random values. Inputs are in place
beforehand, results are checked against pyarrow's, and a time is the median in milliseconds.
"""

import argparse
import functools
import importlib.util
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import steppe

MILLION = 1_000_000
MOST_CALLS = 15
SECONDS_FOR_EACH = 0.15
MOST_CHECKED_KEYS = 10_000

rng = np.random.default_rng(0)

# Inputs. Each function makes column `i` of a table.

MakeColumn = Callable[[int, int], pa.Array]


def numbers(dtype: type, nullable: bool = False) -> MakeColumn:
    def make(rows: int, i: int) -> pa.Array:
        values = rng.integers(MILLION, size=rows, dtype=np.int32).astype(dtype, copy=False)
        return pa.array(values, mask=rng.random(rows) < 1 / 8 if nullable else None)

    return make


def reals(rows: int, i: int) -> pa.Array:
    return pa.array(rng.exponential(size=rows))


def below(end: int, dtype: type = np.int64) -> MakeColumn:
    return lambda rows, _: pa.array(rng.integers(end, size=rows, dtype=dtype))


def drawn(count: int, values: MakeColumn, is_zipf: bool = False) -> MakeColumn:
    """Draws from `count` values: evenly, or with a chance that falls as their rank^-1.1."""

    def make(rows: int, i: int) -> pa.Array:
        unit = rng.random(rows)
        ranks = (1 - unit * (1 - (count + 1) ** -0.1)) ** -10 - 1 if is_zipf else unit * count
        return values(count, i).take(np.minimum(ranks.astype(np.int64), count - 1))

    return make


def offsets(rows: int, shortest: int, longest: int) -> np.ndarray:
    lengths = rng.integers(shortest, longest + 1, rows + 1, dtype=np.int32)
    lengths[0] = 0
    return np.cumsum(lengths, dtype=np.int32)


def strings(mean_bytes: int) -> MakeColumn:
    def make(rows: int, i: int) -> pa.Array:
        ends = offsets(rows, mean_bytes // 2, mean_bytes * 3 // 2)
        period = min(ends[-1], 16_777_213)
        text = np.resize(rng.integers(ord("a"), ord("z") + 1, period, dtype=np.uint8), ends[-1])
        return pa.StringArray.from_buffers(rows, pa.py_buffer(ends), pa.py_buffer(text))

    return make


def lists(items: MakeColumn) -> MakeColumn:
    def make(rows: int, i: int) -> pa.Array:
        ends = offsets(rows, 0, 8)
        return pa.ListArray.from_arrays(ends, items(int(ends[-1]), i))

    return make


def structs(field_count: int, field: MakeColumn) -> MakeColumn:
    return lambda rows, _: table(field_count, rows, field).to_batches()[0].to_struct_array()


def in_turn(*makers: MakeColumn) -> MakeColumn:
    return lambda rows, i: makers[i % len(makers)](rows, i)


def table(column_count: int, rows: int, column: MakeColumn) -> pa.Table:
    return pa.table({f"c{i}": column(rows, i) for i in range(column_count)})


INT32, INT64 = numbers(np.int32), numbers(np.int64)
MIXED = in_turn(numbers(np.int64, nullable=True), strings(32), lists(INT32), numbers(np.float64))
NESTED = lists(structs(3, MIXED))

# Cases

Shape = tuple[int, int, MakeColumn]  # the arguments of `table`


@dataclass
class Query:
    keys: list[str]
    aggregations: list[tuple[str, str]]  # whose functions have one name in all three libraries


@dataclass
class Case:
    operator: str
    name: str
    shape: Shape
    argument: Callable[[], np.ndarray] | Query  # a query, or what makes the indices or the mask


def gather_case(name: str, shape: Shape, picks: int = 0, ascending: bool = False) -> Case:
    def indices() -> np.ndarray:
        rows = rng.integers(shape[1], size=picks or shape[1], dtype=np.int32)
        return np.sort(rows) if ascending else rows

    return Case("gather", name, shape, indices)


def filter_case(name: str, shape: Shape, percent: int) -> Case:
    rows = shape[1]
    return Case(
        "filter", f"{name}_{rows}_keep{percent}", shape, lambda: rng.random(rows) < percent / 100
    )


def group_by_cases(rows: int) -> Iterator[Case]:
    counts = (1, 10, 100, 200, 1_000, 10_000, 100_000, MILLION, 20 * MILLION)
    values = [functools.cache(column) for column in (below(2**40), reals)]
    for name, key in [
        *((f"keys{count}", drawn(count, below(2**63))) for count in counts),
        (f"zipf{MILLION}", drawn(MILLION, below(2**63), is_zipf=True)),
        *((f"string_keys{count}", drawn(count, strings(24))) for count in (100, MILLION)),
    ]:
        shape = (3, rows, in_turn(key, *values))
        yield Case("group_by.max_i64", name, shape, Query(["c0"], [("c1", "max")]))
        yield Case("group_by.sum_f64", name, shape, Query(["c0"], [("c2", "sum")]))
    yield Case(
        "group_by.tpch_q1",
        f"2xi8_keys_5_sums_1_count_{3 * rows}",
        (7, 3 * rows, in_turn(*[below(2, np.int8)] * 2, *[reals] * 5)),
        Query(["c0", "c1"], [*((f"c{i}", "sum") for i in range(2, 7)), ("c2", "count")]),
    )


def cases() -> Iterator[Case]:
    for fields in (2, 32, 1024):
        yield gather_case(f"struct_{fields}xi32_1_of_10_rows", (1, 10, structs(fields, INT32)), 1)
    for rows in (1_000, 100_000):
        yield gather_case(f"1024xi32_nullable_{rows}", (1024, rows, numbers(np.int32, True)))
        yield gather_case(f"16xnested_{rows}", (16, rows, NESTED))
    for rows in (10_000, MILLION):
        yield gather_case(f"64xmixed_{rows}", (64, rows, MIXED))
    yield gather_case("1xi64_100000000", (1, 100 * MILLION, INT64))
    tall = (8, 20 * MILLION, INT64)
    yield gather_case("8xi64_20000000", tall)
    yield gather_case("8xi64_ascending_10000000_of_20000000", tall, 10 * MILLION, ascending=True)
    for mean in (8, 32, 8192):
        rows = 250 * MILLION // mean
        yield gather_case(f"1xstring{mean}_{rows}", (1, rows, strings(mean)))

    tables = [
        (name, (column_count, rows, column))
        for rows in (100_000, 10 * MILLION)
        for name, column_count, column in [
            ("1xi64", 1, INT64),
            ("7xi64+2xstring16", 9, in_turn(INT64, strings(16), INT64, INT64)),
            ("4xstring16", 4, strings(16)),
        ]
    ]
    for name, shape in [*tables, ("256xmixed", (256, 100_000, MIXED))]:
        for percent in (1, 10, 50, 90, 100):
            yield filter_case(name, shape, percent)

    yield from group_by_cases(20 * MILLION)


# Contenders


class PyArrow:
    name = "pyarrow"

    def place(self, data: Any) -> Any:
        return data

    def run(self, operator: str, data: Any, chooser: Any) -> Any:
        return data.take(chooser) if operator == "gather" else data.filter(chooser)

    def group(self, data: Any, query: Query) -> Any:
        return data.group_by(query.keys).aggregate(query.aggregations)


class Polars:
    name = "polars"

    def __init__(self) -> None:
        self.polars = importlib.import_module("polars")
        self.place = self.polars.from_arrow

    def run(self, operator: str, data: Any, chooser: Any) -> Any:
        return data[chooser] if operator == "gather" else data.filter(chooser)

    def group(self, data: Any, query: Query) -> Any:
        return data.group_by(query.keys).agg(
            getattr(self.polars, function)(column).alias(f"{column}_{function}")
            for column, function in query.aggregations
        )

    def equals(self, result: Any, expected: pa.Table) -> bool:
        return result.equals(self.place(expected))


class Steppe:
    def __init__(self, device: str) -> None:
        self.name = device
        self.context = steppe.Context(device)

    def place(self, data: Any) -> Any:
        return steppe.to_device(data, context=self.context)

    def run(self, operator: str, data: Any, chooser: Any) -> Any:
        result = getattr(steppe, operator)(data, chooser, context=self.context)
        self.context.synchronize()
        return result

    def group(self, data: Any, query: Query) -> Any:
        result = steppe.group_by(data, query.keys, query.aggregations, context=self.context)
        self.context.synchronize()
        return result

    def equals(self, result: Any, expected: pa.Table) -> bool:
        return pa.table(result).equals(expected)


Contender = PyArrow | Polars | Steppe


def contenders() -> list[Contender]:
    others = [PyArrow(), Polars()] if importlib.util.find_spec("polars") else [PyArrow()]
    return [*others, *map(Steppe, steppe.devices())]


def same_groups(result: Any, expected: pa.Table, query: Query) -> bool:
    """Groups may come in any order, and float sums may differ in their last bits."""
    actual = pa.table(result).select(expected.column_names).cast(expected.schema)
    if len(actual) != len(expected):
        return False
    # Sorting millions of groups would take longer than all the timing.
    first = query.keys[0]
    some = expected[first][:: len(expected) // MOST_CHECKED_KEYS + 1].combine_chunks()
    order = [(key, "ascending") for key in query.keys]
    ours, theirs = (t.filter(pc.is_in(t[first], some)).sort_by(order) for t in (actual, expected))
    return len(ours) == len(theirs) and all(
        np.allclose(a, b, rtol=1e-9, atol=0) if a.type == pa.float64() else a.equals(b)
        for a, b in zip(ours.columns, theirs.columns, strict=True)
    )


# Timing


def measure(call: Callable[[], Any]) -> tuple[Any, float]:
    """A result of `call`, and its median milliseconds with the result's release.

    The first call only warms up, unless it takes so long that warming up hardly matters.
    """
    start = time.perf_counter()
    result = call()
    if (seconds := time.perf_counter() - start) > 10 * SECONDS_FOR_EACH:
        return result, 1e3 * seconds
    times: list[float] = []
    while len(times) < MOST_CALLS and sum(times) < SECONDS_FOR_EACH:
        start = time.perf_counter()
        del result
        result = call()
        times.append(time.perf_counter() - start)
    return result, 1e3 * statistics.median(times)


def compare(selected: list[Case], contenders: list[Contender]) -> None:
    """Prints a line for each case. The first contender is pyarrow, whose results are right."""

    @functools.lru_cache(maxsize=1)
    def inputs(shape: Shape) -> list[Any]:
        source = table(*shape)
        return [contender.place(source) for contender in contenders]

    print(f"{'ms':52}" + "".join(f"{contender.name:>12}" for contender in contenders))
    for case in selected:
        print(f"{case.operator + ',' + case.name:52}", end="")
        query = case.argument if isinstance(case.argument, Query) else None
        chooser, expected = None if query else pa.array(case.argument()), None
        for contender, data in zip(contenders, inputs(case.shape), strict=True):
            if query:
                call = functools.partial(contender.group, data, query)
            else:
                call = functools.partial(
                    contender.run, case.operator, data, contender.place(chooser)
                )
            result, ms = measure(call)
            if expected is None:
                expected = result
            elif not (
                same_groups(result, expected, query)
                if query
                else contender.equals(result, expected)
            ):
                raise SystemExit(f"\n{contender.name} gives a wrong result")
            print(f"{ms:12.4f}", end="")
        print(flush=True)


def report_overhead() -> None:
    """Times whole calls that leave C++ little to do, which bounds what Python adds to any."""
    print(f"{'µs a call':46}{'2 columns':>12}{'1024 columns':>14}")
    for device in steppe.devices():
        context = steppe.Context(device)
        mask = steppe.to_device(np.zeros(0, bool), device)
        tables = [steppe.to_device(table(count, 0, INT32), device) for count in (2, 1024)]
        for title, statement in [
            ("to_device, already there", "steppe.to_device(data, context=context)"),
            (
                "filter of no rows, with its C++",
                "steppe.filter(data, mask, null_mask='drop', context=context)",
            ),
        ]:
            names = {"steppe": steppe, "mask": mask, "context": context}
            timers = [timeit.Timer(statement, globals={**names, "data": data}) for data in tables]
            narrow, wide = (1e3 * min(timer.repeat(5, 1000)) for timer in timers)
            print(f"{f'{device}: {title}':46}{narrow:12.2f}{wide:14.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=[""], help="such as group_by or filter,1xi64")
    names = tuple(parser.parse_args().names)
    selected = [case for case in cases() if f"{case.operator},{case.name}".startswith(names)]
    wants_overhead = "overhead".startswith(names)
    if not selected and not wants_overhead:
        parser.error("no case starts with " + " or ".join(names))

    if wants_overhead:
        report_overhead()
    if selected:
        compare(selected, contenders())


if __name__ == "__main__":
    main()
