"""The functions that join several strings into one."""

import random

import pyarrow as pa
import pytest

import steppe
from steppe import strings
from string_calls import SHORT_TEXT
from string_oracle import arrow, assert_rows, join
from texts import LAYOUTS, UNICODE, lay_out, random_rows

each_null_rule = pytest.mark.parametrize(
    "rule", [("propagate", None), ("skip", None), ("replace", "∅"), ("replace", "")], ids=ascii
)
each_separator = pytest.mark.parametrize("sep", ["", "é, ", SHORT_TEXT], ids=ascii)


def separators(rng, sep, count, device):
    """The argument, and its value for each row."""
    if isinstance(sep, str):
        return sep, [sep] * count
    values = sep.values(rng, [""] * count)
    return sep.column(rng, values, device), values


@pytest.mark.parametrize("layout", LAYOUTS)
def test_join_strings(device, layout):
    rng = random.Random(layout)
    mixed = [None, *random_rows(rng, UNICODE, 3000), None]
    for rows in (mixed, [row for row in mixed if row], [], [None] * 3, ["", None, ""]):
        sep, null_as = rng.choice(["", ",", "é😀" * 4]), rng.choice([None, None, "", "∅"])
        result = strings.join_strings(lay_out(rows, layout, device), sep, null_as)
        assert_rows(arrow(result).to_pylist(), [join(rows, sep, "skip", null_as)], [(sep, null_as)])


@each_null_rule
@each_separator
def test_concatenate(device, sep, rule):
    rng = random.Random(repr((sep, rule)))
    for count, size in [(1, 500), (3, 1500), (35, 40), (2, 0)]:
        rows = random_rows(rng, UNICODE, size)
        columns = [rng.sample(rows, len(rows)) for _ in range(count)]
        argument, seps = separators(rng, sep, len(rows), device)
        placed = [lay_out(column, rng.choice(LAYOUTS), device) for column in columns]
        inputs = list(zip(zip(*columns, strict=True), seps, strict=True))
        result = strings.concatenate(placed, argument, *rule)
        assert_rows(arrow(result).to_pylist(), [join(*given, *rule) for given in inputs], inputs)


@each_null_rule
@each_separator
@pytest.mark.parametrize("kind", [pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray])
def test_join_list_elements(device, kind, sep, rule):
    rng = random.Random(repr((kind, sep, rule)))
    items = random_rows(rng, UNICODE, 2000) + ["x"] * 400
    child = pa.array(lay_out(items, rng.choice(LAYOUTS), "cpu"))
    if kind is pa.FixedSizeListArray:
        offsets = list(range(0, len(items) + 1, 3))
        parts = (child[: offsets[-1]], 3)
    else:
        offsets = [*sorted(rng.choices(range(1, len(items) - 400), k=90)), len(items) - 1]
        parts = (offsets, child)
    is_null = [rng.random() < 0.15 for _ in offsets[2:]] + [False]
    lists = steppe.to_device(kind.from_arrays(*parts, mask=pa.array(is_null)), device)[5:]
    rows = [None if null else items[offsets[i] : offsets[i + 1]] for i, null in enumerate(is_null)]

    argument, seps = separators(rng, sep, len(lists), device)
    inputs = list(zip(rows[5:], seps, strict=True))
    result = strings.join_list_elements(lists, argument, *rule)
    assert_rows(arrow(result).to_pylist(), [join(*given, *rule) for given in inputs], inputs)


@each_null_rule
def test_lists_with_no_text(device, rule):
    for rows in ([], [None], [[]] * 600, [[None, None], [], [""] * 600, None, [None]]):
        lists = steppe.to_device(pa.array(rows, pa.list_(pa.string())), device)
        result = strings.join_list_elements(lists, "-", *rule)
        assert arrow(result).to_pylist() == [join(row, "-", *rule) for row in rows]


@pytest.mark.parametrize("count", [-(2**63), 0, 1, 1000])
def test_repeat_string(count):
    assert strings.repeat_string("é\0", count) == "é\0" * count


def test_nothing_repeats_any_number_of_times(device):
    assert strings.repeat_string("", 2**63 - 1) == ""
    result = strings.repeat_strings(lay_out(["", None], "string", device), 2**63 - 1)
    assert arrow(result).to_pylist() == ["", None]
