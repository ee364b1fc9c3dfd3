import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import steppe
from arrays import EVERY_TYPE, pick, random_array, random_table
from oracle import assert_holds_rows

SIZES = [1, 31, 32, 33, 64, 129, 257, 600]
SELECTIVITIES = [0, 0.02, 0.5, 0.97, 1]


def filter_on(device, data, mask, **options):
    data, mask = steppe.to_device(data, device), steppe.to_device(mask, device)
    return steppe.filter(data, mask, **options)


def values(column):
    return pa.chunked_array(column).to_pylist()


def random_mask(rng, count, share, null_share=0.0):
    """Sliced, and with either bit beneath its nulls."""
    skipped = rng.integers(20)
    bits = rng.random(skipped + count) < share
    return pa.array(bits, mask=rng.random(len(bits)) < null_share)[skipped:]


def assert_filters(device, data, mask, null_mask="drop"):
    positions = pa.array(range(len(mask)), pa.int64())
    rule = {"drop": "drop", "emit": "emit_null"}[null_mask]
    rows = pc.filter(positions, mask.cast(pa.bool_()), rule)
    result = filter_on(device, data, mask, null_mask=null_mask)
    assert_holds_rows(result, data, rows.to_pylist())


def test_a_null_in_the_mask_drops_its_row_though_the_bit_is_set(device):
    mask = pa.Array.from_buffers(pa.bool_(), 3, [pa.py_buffer(b"\x05"), pa.py_buffer(b"\x07")])
    assert values(filter_on(device, pa.array([10, 20, 30]), mask)) == [10, 30]
    assert values(steppe.filter_indices(steppe.to_device(mask, device))) == [0, 2]


def test_validity_shifts_across_words(device):
    mask = pa.array([row != 5 for row in range(130)])
    result = filter_on(device, pa.array([None, *range(1, 130)]), mask)
    assert (len(result), result.null_count, values(result)[-1]) == (129, 1, 129)


def test_validity_is_read_from_the_slices_offset(device):
    array = pa.array([None if row == 35 else row for row in range(40)])[21:]
    mask = pa.array([False] * 13 + [True] * 6)
    assert values(filter_on(device, array, mask)) == [34, None, 36, 37, 38, 39]


@pytest.mark.parametrize("null_mask", ["drop", "emit"])
def test_arrow_integration_files(device, arrow_file, null_mask):
    rng = np.random.default_rng(0)
    for table in (arrow_file, arrow_file.slice(min(3, len(arrow_file)))):
        assert_filters(device, table, random_mask(rng, len(table), 0.6, 0.2), null_mask)


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_every_type_at_every_selectivity(device, type_):
    rng = np.random.default_rng(1)
    for row_count, null_share in [(0, 0), (1, 1), (150, 0), (150, 0.3)]:
        array = random_array(rng, type_, row_count, null_share)
        for share in SELECTIVITIES:
            assert_filters(device, array, random_mask(rng, row_count, share))
        assert_filters(device, array, random_mask(rng, row_count, 1, null_share=0.3), "emit")


@pytest.mark.parametrize("seed", range(100))
def test_random_nested_schemas(device, seed):
    rng = np.random.default_rng([1, seed])
    table = random_table(rng, pick(rng, SIZES))
    mask = random_mask(rng, len(table), pick(rng, [0.05, 0.5, 0.97]), pick(rng, [0, 0.2]))
    assert_filters(device, table, mask, pick(rng, ["drop", "emit"]))


@pytest.mark.parametrize("seed", range(25))
def test_tables_and_masks_that_are_chunked_differently(device, seed):
    rng = np.random.default_rng([2, seed])
    table = random_table(rng, 100)
    mask = random_mask(rng, 100, 0.5, 0.1)
    chunked = pa.concat_tables([table[60:], table[:0], table[:1], table[1:60]])
    assert_filters(device, chunked, pa.chunked_array([mask[:33], mask[33:]]))


@pytest.mark.parametrize("type_", [pa.int8(), pa.uint8()], ids=str)
@pytest.mark.parametrize("null_mask", ["drop", "emit"])
def test_any_non_zero_byte_keeps_its_row(device, type_, null_mask):
    rng = np.random.default_rng(3)
    bytes_ = rng.choice([0, 0, 0, 1, 2, 128, 255], size=305).astype(np.uint8)
    mask = pa.array(bytes_, mask=rng.random(305) < 0.1).view(type_)[5:]
    assert_filters(device, random_table(rng, 300), mask, null_mask)


@pytest.mark.parametrize("share", SELECTIVITIES)
def test_filter_indices_are_the_true_positions(device, share):
    rng = np.random.default_rng(4)
    for size in [0, *SIZES, 10_000]:
        mask = random_mask(rng, size, share, pick(rng, [0, 0.1]))
        indices = pa.chunked_array(steppe.filter_indices(steppe.to_device(mask, device)))
        assert indices.type == pa.int64()
        assert indices.to_pylist() == np.flatnonzero(mask.fill_null(False)).tolist()


@pytest.mark.parametrize("length", [0, 2, 4])
def test_a_mask_of_another_length_raises(device, length):
    with pytest.raises(ValueError, match=rf"filter.*\b{length}\b"):
        filter_on(device, pa.array([1, 2, 3]), pa.array([True] * length, pa.bool_()))


def test_a_mask_of_another_type_raises(device):
    with pytest.raises(TypeError, match="mask"):
        filter_on(device, pa.array([1]), pa.array(["yes"]))


def test_an_unknown_null_rule_is_named(device):
    with pytest.raises(ValueError, match=r"null_mask.*keep"):
        filter_on(device, pa.array([1]), pa.array([True]), null_mask="keep")


def test_a_table_without_columns_has_a_row_count(device):
    table = pa.table({"a": [1, 2, 3]}).select([])
    assert len(filter_on(device, table, pa.array([True, False, True]))) == 2


def test_a_list_mask_goes_to_the_contexts_device(device):
    positions = steppe.filter_indices([True, None, True], context=steppe.Context(device))
    assert (positions.device, values(positions)) == (device, [0, 2])
    assert steppe.filter_indices([True]).device == "cpu"
