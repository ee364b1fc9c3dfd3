"""Which rows share a key, for `group_by` and `approx_count_distinct`."""

from math import nan

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import EVERY_TYPE, pick, random_array, random_type
from grouping import PLANS, as_key, check, group_on, rows_of, with_repeats
from oracle import python_values

# Together, a fingerprint of the rows in a group.
MEMBERS = [(None, "count_all"), ("row", "sum")]


def check_keys(device, *keys, **options):
    named = {f"k{i}": key for i, key in enumerate(keys)}
    check(device, {**named, "row": np.arange(len(keys[0]))}, list(named), MEMBERS, **options)


def estimate_on(device, data):
    return steppe.approx_count_distinct(steppe.to_device(data, device))


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_any_type_is_a_key(device, type_):
    rng = np.random.default_rng(EVERY_TYPE.index(type_))
    check_keys(device, with_repeats(rng, type_, 80, 12), plan=pick(rng, PLANS))
    keys = random_array(rng, type_, 50, null_share=0.3)
    check_keys(device, keys, null_keys=pick(rng, ["keep", "drop"]), ordered=True)
    distinct = set(map(as_key, python_values(keys))) - {None}
    assert estimate_on(device, steppe.Column(keys)) == pytest.approx(len(distinct), abs=1)


@pytest.mark.parametrize("seed", range(25))
def test_random_combinations_of_nested_keys(device, seed):
    rng = np.random.default_rng(seed)
    keys = [with_repeats(rng, random_type(rng, 2), 90, 4) for _ in range(rng.integers(1, 4))]
    options = {"null_keys": ["keep", "drop"], "plan": [None, *PLANS], "cardinality": [None, 0, 999]}
    check_keys(device, *keys, **{name: pick(rng, choices) for name, choices in options.items()})


def test_every_column_of_arrows_files_is_a_key(arrow_file):
    for column in arrow_file.columns:
        # Python has no values for some of them, so each is compared with itself, twice over.
        rows = steppe.Table({"k": steppe.concatenate([column, column])})
        counts = pa.array(steppe.group_by(rows, "k", [(None, "count_all")])["count_all"]).to_numpy()
        assert counts.sum() == len(rows)
        assert not (counts % 2).any()


@pytest.mark.parametrize("plan", PLANS)
def test_no_value_is_reserved(device, plan):
    extremes = [0, -1, 1, -2, None, 2**63 - 1, -(2**63), 2**32, 2**32 - 1]
    check_keys(device, pa.array(extremes * 3), plan=plan)
    check_keys(device, pa.array(extremes[:4] * 3), plan=plan)


LOOK_ALIKES = {
    "strings": [["", None, "\0", "\0\0", "a", "a\0", "abcdefg", "abcdefgh", "abcdefgh\0"]],
    "split strings": [["ab", "a", "", "ab", None], ["", "b", "ab", None, "ab"]],
    "swapped numbers": [[1, 2, 0, None, None, 0], [2, 1, None, 0, None, 0]],
    "lists": [[None, [], [None], [None, None], [0], [0, None], [None, 0]]],
    "split lists": [[[[1], [2]], [[1, 2]], [[1, 2], []], [[], [1, 2]], [None, [1, 2]]]],
    "structs": [[None, {"a": None}, {"a": {"b": None}}, {"a": {"b": 0}}]],
    "floats in lists": [[[0.0], [-0.0], [nan], [-nan], [1.0]]],
    "floats in structs": [[{"x": 0.0}, {"x": -0.0}, {"x": nan}, {"x": -nan}]],
    "float16": [np.uint16([0, 0x8000, 0x7E00, 0xFC01, 0x7C00, 0xFC00]).view(np.float16)],
    "float32": [np.uint32([0, 1 << 31, 0x7FC00000, 0xFF800001, 0x7F800000]).view(np.float32)],
}


@pytest.mark.parametrize("columns", LOOK_ALIKES.values(), ids=LOOK_ALIKES)
def test_keys_that_look_alike(device, columns):
    check_keys(device, *(pa.concat_arrays([pa.array(column)] * 2) for column in columns))


@pytest.mark.parametrize("type_", [pa.string(), pa.large_binary(), pa.string_view()], ids=str)
@pytest.mark.parametrize("length", [13, 100, 5000])
def test_long_strings_that_differ_in_one_byte(device, type_, length):
    rng = np.random.default_rng(length)
    places = [0, 7, 8, length // 2, length - 1, length]
    texts = ["short", *(("x" * place + "y").ljust(length, "x") for place in places)]
    check_keys(device, pa.array([pick(rng, texts) for _ in range(40)], type_))


def test_a_long_string_after_many_short_ones(device):
    check_keys(device, pa.array(["a", "bc"] * 400 + ["much longer than a word"]), cardinality=2)


def test_many_keys(device):
    rng = np.random.default_rng(0)
    check_keys(device, *(rng.random(100) < 0.01 for _ in range(70)))


@pytest.mark.parametrize(("null_keys", "nulls"), [("keep", [(None, 3)]), ("drop", [])])
def test_dictionaries_compare_by_value_across_chunks(device, null_keys, nulls):
    chunks = [
        pa.DictionaryArray.from_arrays([0, 1, 2, 3, None], ["a", "b", "a", None, "unused"]),
        pa.DictionaryArray.from_arrays([1, 2, 0], [None, "b", "c"]),
    ]
    source = {"k": pa.chunked_array(chunks)}
    result = group_on(device, source, "k", [(None, "count_all")], null_keys=null_keys, ordered=True)
    assert rows_of(result) == [("a", 2), ("b", 2), *nulls, ("c", 1)]
    assert estimate_on(device, source["k"]) == 3


def test_keys_alone_give_the_distinct_rows(device):
    source = pa.table({"a": [1, 1, 2, 1, None], "b": ["x", "x", "x", None, None]})
    assert group_on(device, source, ["a", "b"], ordered=True) == source.take([0, 2, 3, 4])
    assert estimate_on(device, source) == 4


@pytest.mark.parametrize("count", [0, 1, 1000, 60_000])
def test_estimates_are_close_and_the_same_on_every_device(device, count):
    values = np.tile(np.arange(count), 2)
    estimate = estimate_on(device, values)
    assert estimate == pytest.approx(count, rel=0.03)
    assert estimate == steppe.approx_count_distinct(np.repeat(np.arange(count), 3))
