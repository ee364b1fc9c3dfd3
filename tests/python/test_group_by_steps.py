"""Partial, merge and final steps, and the streaming aggregator."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steppe
from arrays import FLAT_TYPES, pick, random_array
from grouping import EVERYTHING, PLANS, assert_groups, functions_for, orders, rows_of, validated
from steppe import Aggregation

SUM = [("v", "sum")]


def split(rng, source, count):
    """`count` pieces, perhaps empty, each with the number of its first row."""
    cuts = [0, *np.sort(rng.integers(source.num_rows, size=count - 1)), source.num_rows]
    return [(start, source[start:end]) for start, end in itertools.pairwise(map(int, cuts))]


def partial_on(device, source, *arguments, **options):
    return steppe.group_by_partial(steppe.to_device(source, device), *arguments, **options)


def joined_on(device, states):
    return steppe.concatenate(steppe.to_device(state, device) for state in states)


@pytest.mark.parametrize("keys", [[], ["id"], ["label", "flag"]], ids="+".join)
@pytest.mark.parametrize("deterministic", [False, True])
def test_states_of_any_split_and_device_merge_in_any_order(device, keys, deterministic):
    rng = np.random.default_rng([len(keys), deterministic])
    source = orders(rng, 200, 20)
    options = {"where": "keep", "deterministic": deterministic}
    states = [
        partial_on(place, piece, keys, EVERYTHING, first_row=row, plan=pick(rng, PLANS), **options)
        for (row, piece), place in zip(split(rng, source, 4), [device, "cpu"] * 2, strict=True)
    ]
    merged = steppe.group_by_merge(joined_on(device, states[:0:-1]), plan=pick(rng, PLANS))
    state = joined_on(device, [validated(merged), states[0]])
    state = steppe.gather(state, rng.permutation(len(state)).tolist())
    result = steppe.group_by_final(state, cardinality=1)
    assert_groups(result, source, keys, EVERYTHING, **options)


@pytest.mark.parametrize("type_", [*FLAT_TYPES, pa.dictionary(pa.int8(), pa.int32())], ids=str)
def test_states_hold_values_of_every_type(device, type_):
    rng = np.random.default_rng(0)
    source = pa.table({"k": rng.geometric(0.4, 40), "v": random_array(rng, type_, 40, 0.3)})
    aggregations = [Aggregation("v", name, overflow="null") for name in functions_for(type_)]
    states = [
        steppe.group_by_partial(piece, "k", aggregations, first_row=row)
        for row, piece in split(rng, source, 3)
    ]
    assert_groups(steppe.group_by_final(joined_on(device, states)), source, ["k"], aggregations)


def test_states_without_row_numbers_keep_the_order_they_are_joined_in(device):
    rng = np.random.default_rng(1)
    source = orders(rng, 120, 30)
    aggregations = [("text", "first"), Aggregation("real", "last", skip_nulls=False)]
    states = [
        partial_on(device, piece, "id", aggregations, ordered=True)
        for _, piece in split(rng, source, 4)
    ]
    state = steppe.group_by_merge(steppe.concatenate(states), ordered=True)
    result = steppe.group_by_final(state, ordered=True)
    assert_groups(result, source, ["id"], aggregations, ordered=True)


def test_states_survive_parquet(device, tmp_path):
    rng = np.random.default_rng(2)
    source = orders(rng, 100, 10)
    for row, piece in split(rng, source, 2):
        state = partial_on(device, piece, "id", EVERYTHING, first_row=row, deterministic=True)
        pq.write_table(pa.table(state), tmp_path / f"{row}.parquet", store_schema=False)
    stored = [pq.read_table(path) for path in tmp_path.iterdir()]
    result = steppe.group_by_final(joined_on(device, stored))
    assert_groups(result, source, ["id"], EVERYTHING, deterministic=True)


def test_deterministic_bits_do_not_depend_on_the_split(device):
    rng = np.random.default_rng(3)
    values = rng.normal(size=200) * 10.0 ** rng.integers(-30, 30, 200)
    source = pa.table({"k": np.arange(200) % 3, "v": values})
    query = ("k", [("v", "sum"), ("v", "mean")])
    expected = pa.table(steppe.group_by(source, *query, deterministic=True)).sort_by("k")
    for count in (1, 2, 7):
        pieces = split(rng, source, count)
        states = [partial_on(device, piece, *query, deterministic=True) for _, piece in pieces]
        assert pa.table(steppe.group_by_final(steppe.concatenate(states))).sort_by("k") == expected


def test_overflow_is_judged_on_the_final_total(device):
    up, down = (partial_on(device, pa.table({"v": [n] * 3}), [], SUM) for n in (2**62, 1 - 2**62))
    assert rows_of(pa.table(steppe.group_by_final(steppe.concatenate([up, down])))) == [(3,)]
    merged = steppe.group_by_merge(up)
    with pytest.raises(OverflowError, match="v_sum"):
        steppe.group_by_final(merged)


@pytest.mark.parametrize("step", [steppe.group_by_merge, steppe.group_by_final])
def test_what_is_not_a_state_is_refused(step):
    source = pa.table({"k": [1], "v": [2]})
    state = pa.table(steppe.group_by_partial(source, "k", SUM))
    name = state.column_names[1]
    for damaged, cause in [
        (source, "no state column"),
        (state.rename_columns(["k", name.replace(":1:", ":9:")]), "version 9"),
        (state.set_column(1, name, [[5]]), "'v_sum' must be a struct"),
        (state.set_column(1, name, [[{"total": 0.5}]]), "'v_sum' needs a field 'total'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            step(damaged)


@pytest.mark.parametrize("keys", [[], ["label", "id"]], ids="+".join)
def test_an_aggregator_gives_the_result_so_far(device, keys):
    rng = np.random.default_rng(4)
    source = orders(rng, 200, 25)
    options = {"where": "keep", "null_keys": "drop", "ordered": True}
    aggregator = steppe.Aggregator(keys, EVERYTHING, **options)
    for i, (row, batch) in enumerate(split(rng, source, 6)):
        aggregator.add(steppe.to_device(batch, device))
        if i % 3 == 2:
            seen = source[: row + batch.num_rows]
            assert_groups(aggregator.result(), seen, keys, EVERYTHING, **options)


def test_aggregators_merge_across_devices(device):
    source = orders(np.random.default_rng(5), 100, 10)
    early, late = (steppe.Aggregator("id", EVERYTHING, first_row=row) for row in (0, 60))
    early.add(source[:60])
    late.add(steppe.to_device(source[60:], device))
    late.merge(steppe.to_device(early.state(), device))
    assert_groups(late.result(), source, ["id"], EVERYTHING)


def test_an_aggregators_memory_follows_the_groups():
    context = steppe.Context("cpu")
    aggregator = steppe.Aggregator("k", SUM, context=context)
    batch = steppe.Table({"k": np.arange(700), "v": np.ones(700, np.int8)})
    held = []
    for _ in range(40):
        aggregator.add(batch)
        held.append(context.counters.live_bytes)
    assert max(held[20:]) <= 1.1 * max(held[:20])
    assert set(pa.array(aggregator.result()["v_sum"]).to_pylist()) == {40}
    del aggregator
    assert context.counters.live_bytes == 0


def test_threads_share_an_aggregator(device):
    aggregator = steppe.Aggregator("k", SUM, ordered=True)
    batch = steppe.to_device(pa.table({"k": range(10), "v": range(10)}), device)

    def add_and_look(_):
        aggregator.add(batch)
        sums = pa.array(aggregator.result()["v_sum"]).to_pylist()
        assert sums == [sums[1] * value for value in range(10)]
        return sums[1]

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(add_and_look, range(24))) == 24


def test_a_refused_call_leaves_an_aggregator_as_it_was(device):
    aggregator = steppe.Aggregator("k", [("v", "arg_max")])
    for look in (aggregator.state, aggregator.result):
        with pytest.raises(ValueError, match="nothing has been added"):
            look()

    def add(**columns):
        aggregator.add(steppe.to_device(pa.table(columns), device))

    add(k=[1], v=[2])
    with pytest.raises(KeyError, match="'v'"):
        add(k=[1])
    with pytest.raises(TypeError, match="string"):
        add(k=["one"], v=[9])
    add(k=[1], v=[3])
    assert rows_of(pa.table(aggregator.result())) == [(1, 1)]


def test_an_aggregators_masks_are_names():
    with pytest.raises(ValueError, match="name of a column"):
        steppe.Aggregator("k", SUM, where=[True])
