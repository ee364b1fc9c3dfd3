"""Group-by as a plain loop over Python's values, in exact arithmetic, and inputs for it."""

import math
import statistics
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from typing import get_args

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import random_array
from oracle import python_values
from steppe import Aggregation
from steppe._aggregation import Function

# test_tdigest_groups.py has those that make digests.
FUNCTIONS = [name for name in get_args(Function) if not name.endswith(("tdigest", "approx"))]
PLANS = ["cached", "global", "partitioned_cached", "partitioned_global"]


def group_on(device, source, keys, aggregations=(), **options):
    """Steppe's result for a pyarrow table or a dict of columns, as a validated pyarrow table."""
    table = steppe.to_device(pa.table(source), device)
    result = steppe.group_by(table, keys, aggregations, **options)
    assert result.device == device
    return validated(result)


def validated(result):
    table = pa.table(result)
    table.validate(full=True)
    return table


def rows_of(table):
    return list(zip(*map(python_values, table.columns), strict=True))


def check(device, source, keys, aggregations, **options):
    result = group_on(device, source, keys, aggregations, **options)
    assert_groups(result, pa.table(source), keys, aggregations, **options)


def assert_groups(
    result, source, keys, aggregations, *, where=None, null_keys="keep", ordered=False, **options
):
    """`result` is what the contract gives for these arguments. Masks are given by name."""
    result = validated(result)
    aggregations = [a if isinstance(a, Aggregation) else Aggregation(*a) for a in aggregations]
    columns = {name: python_values(source[name]) for name in source.column_names}
    groups = defaultdict(list) if keys else {(): []}
    for row in passing(range(source.num_rows), where, columns):
        key = tuple(as_key(columns[name][row]) for name in keys)
        if null_keys == "keep" or None not in key:
            groups[key].append(row)

    found = [as_key(row[: len(keys)]) for row in rows_of(result)]
    assert len(found) == len(groups)
    assert found == list(groups) if ordered else set(found) == set(groups)
    assert result.schema.names[: len(keys)] == keys
    assert result.schema.types[: len(keys)] == [source[name].type for name in keys]

    for aggregation, column in zip(aggregations, result.columns[len(keys) :], strict=True):
        values = columns.get(aggregation.column)
        type_ = values is not None and source[aggregation.column].type
        assert column.type == result_type(aggregation.function, type_), aggregation
        for key, actual in zip(found, python_values(column), strict=True):
            rows = passing(groups[key], aggregation.where, columns)
            expected = aggregate(aggregation, rows, values, column.type, options)
            assert is_same(actual, expected), f"{aggregation} of {key}: {actual} != {expected}"


def passing(rows, where, columns):
    return [row for row in rows if where is None or columns[where][row]]


def as_key(value):
    if isinstance(value, list | tuple):
        return tuple(map(as_key, value))
    return "NaN" if value != value else value


def is_same(actual, expected):
    """Floats are the same if they print alike, which tells the zeros apart and equates NaNs."""
    if isinstance(actual, float) and isinstance(expected, float):
        return repr(actual) == repr(expected)
    return actual == expected


def decoded(type_):
    if isinstance(type_, pa.BaseExtensionType):
        return decoded(type_.storage_type)
    is_encoded = isinstance(type_, pa.DictionaryType | pa.RunEndEncodedType)
    return decoded(type_.value_type) if is_encoded else type_


def functions_for(type_):
    kind, is_a = decoded(type_), pa.types
    is_logical = is_a.is_null(kind) or is_a.is_boolean(kind)
    is_number = is_logical or is_a.is_integer(kind) or is_a.is_floating(kind)
    is_number |= is_a.is_decimal(kind)
    is_ordered = not is_a.is_nested(kind) and not is_a.is_interval(kind)
    takes = {
        "sum": is_number or is_a.is_duration(kind),
        **dict.fromkeys(["mean", "variance", "stddev"], is_number),
        **dict.fromkeys(["min", "max", "arg_min", "arg_max"], is_ordered),
        **dict.fromkeys(["any", "all"], is_logical),
    }
    return [function for function in FUNCTIONS if takes.get(function, True)]


def result_type(function, type_):
    if function.startswith(("count", "arg_")):
        return pa.int64()
    if function in ("min", "max", "first", "last"):
        return type_
    if function in ("any", "all"):
        return pa.bool_()
    type_ = decoded(type_)
    if function in ("sum", "mean") and pa.types.is_decimal(type_):
        make, digits = (pa.decimal256, 76) if type_.byte_width == 32 else (pa.decimal128, 38)
        return make(digits, min(type_.scale + 4, digits) if function == "mean" else type_.scale)
    if function != "sum" or pa.types.is_floating(type_):
        return pa.float64()
    if pa.types.is_duration(type_):
        return type_
    return pa.uint64() if pa.types.is_unsigned_integer(type_) or type_ == "bool" else pa.int64()


def aggregate(aggregation, rows, column, type_, options):
    """The value for one group, whose result has the type `type_`."""
    function = aggregation.function
    if function == "count_all":
        return len(rows)
    if aggregation.skip_nulls:
        rows = [row for row in rows if column[row] is not None]
    values = [column[row] for row in rows]
    match function:
        case "count":
            return len(values)
        case "count_distinct":
            return len(set(map(as_key, values)))
        case _ if not values:
            return None
        case "first" | "last":
            return values[0 if function == "first" else -1]
        case "any" | "all":
            return any(values) if function == "any" else all(values)
        case "min" | "max" | "arg_min" | "arg_max":
            row = (min if function.endswith("min") else max)(rows, key=lambda i: rank(column[i]))
            return row + options.get("first_row", 0) if "arg" in function else column[row]
        case "variance" | "stddev":
            return spread(values, aggregation.ddof, 1 if function == "variance" else 0.5)
    divisor = len(values) if function == "mean" else 1
    if pa.types.is_floating(type_):
        return float_total(values, divisor, options.get("deterministic"))
    if pa.types.is_duration(type_):
        return sum(values[1:], values[0])
    return exact_total(sum(map(Fraction, values)) / divisor, type_, aggregation.overflow)


def rank(value):
    if not isinstance(value, float):
        return value
    return (1,) if math.isnan(value) else (0, value, math.copysign(1, value))


def spread(values, ddof, power):
    if len(values) <= ddof:
        return None
    if not all(map(math.isfinite, values)):
        return math.nan
    variance = statistics.pvariance(map(Fraction, values)) * len(values) / (len(values) - ddof)
    return pytest.approx(float(variance) ** power, rel=1e-6, abs=1e-20)


def float_total(values, divisor, is_deterministic):
    if not all(map(math.isfinite, values)):
        return sum(value for value in values if not math.isfinite(value))
    if isinstance(values[0], int):
        return pytest.approx(sum(values) / divisor, rel=2**-52, abs=0)
    roundings = (divisor > 1) * 2 if is_deterministic else len(values)
    error = roundings * 2**-53 * math.fsum(map(abs, values))
    return pytest.approx(math.fsum(values) / divisor, rel=0, abs=error / divisor)


def exact_total(total, type_, overflow):
    if pa.types.is_decimal(type_):
        digits = math.floor(abs(total) * Fraction(10) ** type_.scale + Fraction(1, 2))
        fits = digits < 10**type_.precision
        wrapped = Decimal(f"{'-' * (total < 0)}{digits % 10**type_.precision}e{-type_.scale}")
    else:
        lowest = -(2**63) if type_ == pa.int64() else 0
        wrapped = (int(total) - lowest) % 2**64 + lowest
        fits = wrapped == total
    return wrapped if fits or overflow == "wrap" else None


def with_repeats(rng, type_, row_count, value_count):
    """A random column of at most `value_count` values, each of them stored many times over."""
    values = random_array(rng, type_, value_count, null_share=0.15)
    # pyarrow cannot take every type. Gather has tests of its own.
    return pa.array(steppe.gather(values, rng.integers(value_count, size=row_count + 3)))[3:]


def orders(rng, row_count, group_count):
    """Two keys, and a value of each kind that DuckDB shares, all with garbage beneath nulls."""
    groups = rng.integers(group_count, size=row_count)
    types = {
        "small": pa.int8(),
        "whole": pa.int32(),
        "huge": pa.int64(),
        "real": pa.float64(),
        "money": pa.decimal128(20, 2),
        "text": pa.string(),
        "flag": pa.bool_(),
        "keep": pa.bool_(),
    }
    return pa.table(
        {
            "id": pa.array(groups * 0x9E3779B97F4A7, mask=groups == 1),
            "label": pa.array(np.char.add("customer number ", (groups // 2).astype(str))),
            **{name: random_array(rng, type_, row_count, 0.2) for name, type_ in types.items()},
        }
    )


# Every function, for `orders`.
EVERYTHING = [
    (None, "count_all"),
    ("text", "count"),
    ("small", "count_distinct"),
    *((column, function) for column in ("whole", "real", "money") for function in ("sum", "mean")),
    Aggregation("huge", "sum", overflow="null"),
    Aggregation("whole", "sum", name="flagged", where="flag"),
    *(("real", "min"), ("text", "max"), ("small", "arg_min"), ("money", "arg_max")),
    *(("real", "variance"), ("whole", "stddev"), ("text", "first"), ("flag", "any")),
    Aggregation("whole", "last", skip_nulls=False),
    ("flag", "all"),
]
