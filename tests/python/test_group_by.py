"""What each aggregation and option gives, and what is refused."""

import math
import pickle
from decimal import Decimal
from math import inf, nan

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import EVERY_TYPE, random_array
from grouping import (
    EVERYTHING,
    FUNCTIONS,
    PLANS,
    as_key,
    check,
    functions_for,
    group_on,
    orders,
    rows_of,
)
from steppe import Aggregation

MOST = 2**63 - 1
NINES = Decimal("9" * 38)
NULLS_OVER_GARBAGE = random_array(np.random.default_rng(0), pa.int64(), 45, null_share=1)

# Keys, values, functions, and the rows of the result.
PITFALLS = {
    "zeros and NaNs": ([0.0, -0.0, nan, -nan], [1, 2, 4, 8], "sum", [(0.0, 3), (nan, 12)]),
    "garbage under null keys": (NULLS_OVER_GARBAGE, [1] * 45, "count", [(None, 45)]),
    "int32 overflow": (
        [1, 1, 1],
        pa.array([2_100_000_000, 2_100_000_000, 300], pa.int32()),
        "sum mean",
        [(1, 4_200_000_300, 1_400_000_100.0)],
    ),
    "large mean": ([1, 1, 1], [4e9 + 1, 4e9 + 4, 4e9 + 7], "variance stddev", [(1, 9.0, 3.0)]),
    "lone extremes": ([1, 2], [nan, -inf], "min max", [(1, nan, nan), (2, -inf, -inf)]),
    "NaN on top": ([1, 1, 2, 2], [nan, 3, 3, nan], "min max", [(1, 3.0, nan), (2, 3.0, nan)]),
    "no values": (
        [1, 2],
        [None, 6],
        "sum count min mean variance",
        [(1, None, 0, None, None, None), (2, 6, 1, 6, 6.0, None)],
    ),
    "signed zeros": ([1, 1, 1], [0.0, -0.0, 0.0], "min max arg_min", [(1, -0.0, 0.0, 1)]),
    "ties": ([1] * 5, [5, 2, 9, 2, 9], "arg_min arg_max", [(1, 1, 2)]),
    "UTF-8 order": ([1] * 4, ["z", "é", "", "\0"], "min max", [(1, "", "é")]),
    "mean beyond int64": ([1, 1], [MOST, MOST], "mean", [(1, float(MOST))]),
    "overflow undone": ([1] * 4, [MOST, MOST, -MOST, -1], "sum", [(1, MOST - 1)]),
    "half away from zero": (
        [1] * 32 + [2] * 32,
        [Decimal(n) for n in [1, *[0] * 62, -1]],
        "mean",
        [(1, Decimal("0.0313")), (2, Decimal("-0.0313"))],
    ),
}


@pytest.mark.parametrize(("keys", "values", "functions", "rows"), PITFALLS.values(), ids=PITFALLS)
def test_known_pitfalls(device, keys, values, functions, rows):
    aggregations = [("v", function) for function in functions.split()]
    result = group_on(device, {"k": keys, "v": values}, "k", aggregations, ordered=True)
    assert repr(rows_of(result)) == repr(rows)


def test_more_state_than_a_cache_holds(device):
    columns = {f"v{i}": np.ones(300, np.int64) for i in range(400)}
    sums = [(name, "sum") for name in columns]
    result = group_on(device, {"k": np.arange(300) % 100, **columns}, "k", sums)
    assert sorted(rows_of(result)) == [(key, *[3] * 400) for key in range(100)]


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_every_function_takes_or_refuses_every_type(device, type_):
    rng = np.random.default_rng(EVERY_TYPE.index(type_))
    source = {"k": rng.geometric(0.3, 70), "v": random_array(rng, type_, 70, null_share=0.3)}
    taken = functions_for(type_)
    aggregations = [Aggregation("v", function, overflow="wrap") for function in taken]
    check(device, source, ["k"], aggregations)
    for function in set(FUNCTIONS) - set(taken):
        with pytest.raises(TypeError, match=f"{function} of 'v'"):
            group_on(device, source, "k", [("v", function)])


@pytest.mark.parametrize("plan", [None, *PLANS])
def test_floats_that_are_not_finite(device, plan):
    rng = np.random.default_rng(1)
    source = {
        "k": rng.integers(40, size=120),
        "v": rng.choice([nan, -nan, inf, -inf, 0.0, -0.0, 1.5, -2.0], 120),
    }
    aggregations = [("v", function) for function in functions_for(pa.float64())]
    check(device, source, ["k"], aggregations, plan=plan, deterministic=plan == "global")


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize(("group_count", "cardinality"), [(3, 10**12), (30, None), (200, 1)])
def test_plans_and_wrong_hints_keep_the_answer(device, plan, group_count, cardinality):
    source = orders(np.random.default_rng(group_count), 300, group_count)
    keys = ["id"] if PLANS.index(plan) % 2 else ["label", "id"]
    check(device, source, keys, EVERYTHING, plan=plan, cardinality=cardinality, ordered=True)


KEY_PATTERNS = {
    "sorted": lambda rng, count: np.arange(count) // 7,
    "distinct": lambda rng, count: rng.permutation(count),
    "zipf": lambda rng, count: rng.zipf(1.3, count),
    "one hot key": lambda rng, count: rng.integers(count, size=count) * (rng.random(count) < 0.1),
    "many keys late": lambda rng, count: np.maximum(np.arange(count), count * 9 // 10),
}

SQL = {
    (None, "count_all"): "count(*)",
    ("text", "count"): "count(text)",
    ("small", "count_distinct"): "count(DISTINCT small)",
    ("whole", "sum"): "sum(whole)",
    ("money", "sum"): "sum(money)",
    ("real", "sum"): "sum(real)",
    ("huge", "mean"): "avg(huge)",
    ("real", "min"): "min(real)",
    ("text", "max"): "max(text)",
    ("real", "variance"): "var_samp(real)",
    Aggregation("whole", "stddev", ddof=0): "stddev_pop(whole)",
    ("flag", "any"): "bool_or(flag)",
    ("flag", "all"): "bool_and(flag)",
    Aggregation("small", "max", where="flag"): "max(small) FILTER (flag)",
}


@pytest.mark.parametrize("keys", [[], ["id"], ["text"], ["flag", "id"]], ids="+".join)
@pytest.mark.parametrize("pattern", KEY_PATTERNS)
def test_results_equal_duckdbs(device, pattern, keys):
    duckdb = pytest.importorskip("duckdb")
    rng = np.random.default_rng(list(KEY_PATTERNS).index(pattern))
    row_count = 400 if device.startswith("emulated") else 4000
    source = orders(rng, row_count, 1).set_column(0, "id", [KEY_PATTERNS[pattern](rng, row_count)])
    query = f"SELECT {', '.join([*keys, *SQL.values()])} FROM source WHERE keep GROUP BY ALL"
    expected = {row[: len(keys)]: row for row in duckdb.sql(query).fetchall()}
    rows = rows_of(group_on(device, source, keys, SQL, where="keep"))
    assert len(rows) == len(expected)
    for row in rows:
        for actual, wanted in zip(row, expected[as_key(row[: len(keys)])], strict=True):
            assert actual == wanted or (type(wanted) is float and math.isclose(actual, wanted))


@pytest.mark.parametrize("keys", [[], ["id"], ["label"]], ids="+".join)
@pytest.mark.parametrize("row_count", [0, 1, 50])
def test_a_mask_that_leaves_no_rows_or_a_table_with_none(device, keys, row_count):
    source = orders(np.random.default_rng(2), row_count, 4)
    source = source.append_column("never", pa.array([False] * row_count, pa.bool_()))
    check(device, source, keys, EVERYTHING, where="never" if row_count > 1 else None)


def test_masks_of_the_call_and_of_each_aggregation_combine(device):
    source = orders(np.random.default_rng(3), 200, 50)
    aggregations = [
        Aggregation("flag" if function in ("any", "all") else "whole", function, where="small")
        for function in FUNCTIONS
    ]
    check(device, source, ["id"], aggregations, where="keep", ordered=True, first_row=1000)


def test_a_mask_is_a_name_a_column_or_a_list(device):
    flags = [True, None, False, True]
    table = steppe.to_device(pa.table({"k": [1, 1, 2, 3], "m": flags}), device)
    for mask in ("m", table["m"], flags, steppe.to_device(np.uint8([7, 0, 0, 128]), device)):
        on_call = steppe.group_by(table, "k", [(None, "count_all")], where=mask, ordered=True)
        on_one = steppe.group_by(table, "k", [Aggregation("k", "count", where=mask)], ordered=True)
        assert rows_of(pa.table(on_call)) == [(1, 1), (3, 1)]
        assert rows_of(pa.table(on_one)) == [(1, 1), (2, 0), (3, 1)]


@pytest.mark.parametrize("ddof", [0, 1, 3])
def test_variance_survives_a_large_mean(device, ddof):
    rng = np.random.default_rng(4)
    source = {"k": rng.geometric(0.3, 300), "v": 1e9 + rng.normal(size=300)}
    check(device, source, ["k"], [Aggregation("v", "variance", ddof=ddof)])


OVERFLOWING = {
    "int64": pa.array([MOST, 1, -MOST, -1, -MOST, -2]),
    "uint64": pa.array([2**64 - 1, 1, 2**63, MOST, 2**63, 2**63], pa.uint64()),
    "decimal128": pa.array([NINES, 1, NINES, 0, NINES.copy_negate(), -7], pa.decimal128(38)),
    "decimal256": pa.array([10**76 - 1, 1, 10**70, -1, 1 - 10**76, -7], pa.decimal256(76)),
}


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("kind", OVERFLOWING)
def test_overflow_raises_or_gives_null_or_wraps(device, kind, plan):
    source = {"k": [1, 1, 2, 2, 3, 3], "v": OVERFLOWING[kind]}
    aggregations = [
        Aggregation("v", function, name=function + mode, overflow=mode)
        for function in ("sum", "mean")
        for mode in ("null", "wrap")
    ]
    check(device, source, ["k"], aggregations, plan=plan)
    with pytest.raises(OverflowError, match="revenue"):
        group_on(device, source, "k", [Aggregation("v", "sum", name="revenue")], plan=plan)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_deterministic_sums_have_the_same_bits_in_any_order_on_any_device(device, dtype):
    rng = np.random.default_rng(5)
    reach = np.finfo(dtype).maxexp - 10
    values = (rng.normal(size=150) * 2.0 ** rng.integers(-reach - 20, reach, 150)).astype(dtype)
    source = pa.table({"k": np.arange(250) % 5, "v": np.concatenate([values, -values[:100]])})
    aggregations = [("v", "sum"), ("v", "mean")]
    check(device, source, ["k"], aggregations, deterministic=True)
    expected = group_on("cpu", source, "k", aggregations, deterministic=True).sort_by("k")
    for plan in PLANS:
        shuffled = source.take(rng.permutation(250))
        result = group_on(device, shuffled, "k", aggregations, deterministic=True, plan=plan)
        assert result.sort_by("k") == expected


def test_names_and_the_keys_metadata():
    key = pa.field("k", pa.timestamp("ms", "Asia/Tokyo"), metadata={"unit": "day"})
    source = pa.table([[1], [2]], schema=pa.schema([key, ("v", pa.int8())]))
    aggregations = [["v", "max"], (None, "count_all"), Aggregation("k", "min", name="since")]
    result = pa.table(steppe.group_by(source, ("k",), iter(aggregations)))
    assert result.column_names == ["k", "v_max", "count_all", "since"]
    assert result.field("k").equals(key, check_metadata=True)


def test_none_means_the_default_and_an_aggregation_is_a_plain_value():
    source = pa.table({"k": [None, None, None], "v": [None, 1, 3]})
    unset = dict.fromkeys(["name", "where", "ddof", "skip_nulls", "overflow"])
    aggregations = [Aggregation("v", function, **unset) for function in ("variance", "first")]
    assert pickle.loads(pickle.dumps(aggregations)) == aggregations
    options = dict.fromkeys(["null_keys", "ordered", "deterministic", "cardinality", "context"])
    assert rows_of(group_on("cpu", source, "k", aggregations, **options)) == [(None, 2.0, 1)]


@pytest.mark.parametrize(
    ("arguments", "error", "cause"),
    [
        ({"keys": "town"}, KeyError, "group_by: .*town"),
        ({"keys": ["k", "k"]}, ValueError, "'k'"),
        ({"keys": [0]}, TypeError, "keys"),
        ({"aggregations": [("price", "sum")]}, KeyError, "price"),
        ({"aggregations": [(None, "sum")]}, ValueError, "sum needs a column"),
        ({"aggregations": [("v", "median")]}, ValueError, "'median'.*mean"),
        ({"aggregations": [("v", sum)]}, TypeError, "function cannot be <built-in"),
        ({"aggregations": [("k", "mean")]}, TypeError, "mean of 'k', which is string"),
        ({"aggregations": [("v", "sum")] * 2}, ValueError, "'v_sum'"),
        ({"aggregations": ("v", "sum")}, TypeError, "pair or a steppe.Aggregation, not 'v'"),
        ({"aggregations": [Aggregation("v", "stddev", ddof=-1)]}, ValueError, "ddof of 'v_stddev'"),
        ({"aggregations": [Aggregation("v", "stddev", ddof=0.5)]}, TypeError, "ddof cannot be 0.5"),
        ({"aggregations": [Aggregation("v", "sum", overflow="clip")]}, ValueError, "not 'clip'"),
        ({"aggregations": [Aggregation("v", "sum", where="v")]}, TypeError, "mask of 'v_sum'"),
        ({"where": "missing"}, KeyError, "missing"),
        ({"where": [True]}, ValueError, "1 rows but the table has 2"),
        ({"where": 1}, TypeError, "mask must offer"),
        ({"null_keys": "skip"}, ValueError, "null_keys must be one of 'keep', 'drop'"),
        ({"plan": "sorted"}, ValueError, "plan must be one of"),
        ({"cardinality": -1}, ValueError, "cardinality"),
        ({"first_row": MOST}, ValueError, "first_row"),
    ],
)
def test_errors_name_their_cause_and_leak_nothing(device, arguments, error, cause):
    table = steppe.to_device(pa.table({"k": ["a", "b"], "v": [1, 2]}), device)
    context = steppe.Context(device)
    with pytest.raises(error, match=cause):
        steppe.group_by(table, **{"keys": "k", **arguments}, context=context)
    assert context.counters.live_bytes == 0


def test_only_a_struct_column_serves_as_a_table():
    assert len(steppe.group_by(pa.array([{"k": 1}, {"k": 1}]), "k")) == 1
    with pytest.raises(TypeError, match="group_by: needs a table, not a column of int64"):
        steppe.group_by(pa.array([1]), [])


def test_a_mask_on_another_device_is_refused(device):
    if device == "cpu":
        pytest.skip("needs two devices")
    with pytest.raises(ValueError, match=r"mask.*cpu"):
        group_on(device, {"k": [1]}, "k", where=pa.array([True]))
