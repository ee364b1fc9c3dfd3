import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import EVERY_TYPE, INTEGER_TYPES, pick, random_array, random_table
from oracle import assert_holds_rows

SIZES = [1, 31, 32, 33, 64, 129, 257, 600]


def gather(device, data, indices, **options):
    if isinstance(indices, list):
        indices = pa.array(indices, pa.int64())
    data, indices = steppe.to_device(data, device), steppe.to_device(indices, device)
    return steppe.gather(data, indices, **options)


def values(column):
    chunks = pa.chunked_array(column)
    chunks.validate(full=True)
    return chunks.to_pylist()


def random_rows(rng, count, limit, null_share=0.0):
    if limit == 0:
        return [None] * count if null_share else []
    rows = rng.integers(limit, size=count).tolist()
    return [None if rng.random() < null_share else row for row in rows]


def assert_gathers(device, data, rows):
    assert_holds_rows(gather(device, data, rows), data, rows)


def test_a_sliced_struct_is_read_from_its_offset(device):
    rows = [{"n": 1, "w": "a"}, {"n": 2, "w": "bé"}, {"n": 3, "w": None}]
    assert values(gather(device, pa.array(rows)[1:], [1, 0])) == [rows[2], rows[1]]


def test_a_source_without_validity_gets_nulls(device):
    result = gather(device, pa.array([{"n": 4}, {"n": 5}]), [1, 2, None], bounds="null")
    assert values(result) == [{"n": 5}, None, None]


@pytest.mark.parametrize("rows", [[1], []])
def test_empty_lists_and_results_keep_their_type(device, rows):
    assert_gathers(device, pa.array([["k"], []]), rows)


def test_arrow_integration_files(device, arrow_file):
    rng = np.random.default_rng(0)
    for table in (arrow_file, arrow_file.slice(min(3, len(arrow_file)))):
        assert_gathers(device, table, list(reversed(range(len(table)))))
        assert_gathers(device, table, random_rows(rng, 70, len(table), null_share=0.2))


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_every_type(device, type_):
    rng = np.random.default_rng(1)
    for row_count, null_share in [(0, 0), (1, 1), (70, 0), (70, 0.3)]:
        array = random_array(rng, type_, row_count, null_share)
        assert_gathers(device, array, [])
        assert_gathers(device, array, random_rows(rng, 130, row_count))
        assert_gathers(device, array, random_rows(rng, 33, row_count, null_share=0.3))


@pytest.mark.parametrize("seed", range(100))
def test_random_nested_schemas(device, seed):
    rng = np.random.default_rng(seed)
    table = random_table(rng, pick(rng, SIZES[:-2]))
    rows = random_rows(rng, pick(rng, SIZES), len(table), null_share=pick(rng, [0, 0.2]))
    assert_gathers(device, table, rows)


@pytest.mark.parametrize("seed", range(25))
def test_chunked_tables_and_indices(device, seed):
    rng = np.random.default_rng(seed)
    schema = random_table(rng, 0).schema
    columns = [
        pa.chunked_array(
            [random_array(rng, type_, size) for size in rng.permutation([0, 9, 33, 40])]
        )
        for type_ in schema.types
    ]
    table = pa.table(columns, schema=schema)
    rows = random_rows(rng, 100, len(table), null_share=0.1)
    indices = pa.chunked_array([rows[:7], [], rows[7:]], pa.int32())
    assert_holds_rows(gather(device, table, indices), table, rows)


@pytest.mark.parametrize("index_type", INTEGER_TYPES, ids=str)
@pytest.mark.parametrize("negative", ["invalid", "wrap"])
def test_indices_of_any_value_give_their_row_or_null(device, index_type, negative):
    rng = np.random.default_rng(2)
    table = random_table(rng, 100)
    lowest = -120 if pa.types.is_signed_integer(index_type) else 0
    near = pa.array(rng.integers(lowest, 120, size=150), index_type)
    indices = pa.concat_arrays([near, random_array(rng, index_type, 50, null_share=0.3)])[3:]
    in_range = range(-100 if negative == "wrap" else 0, 100)
    rows = [index % 100 if index in in_range else None for index in indices.to_pylist()]
    result = gather(device, table, indices, bounds="null", negative=negative)
    assert_holds_rows(result, table, rows)


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_unchecked_indices_spoil_only_their_own_rows(device, type_):
    array = random_array(np.random.default_rng(3), type_, 20)
    result = gather(device, array, [19, 0, 20, -1, 2**40], bounds="unchecked")
    pa.chunked_array(result).validate(full=True)
    assert_holds_rows(result[:2], array, [19, 0])


@pytest.mark.parametrize(
    ("bad", "type_"), [(3, pa.uint8()), (-1, pa.int16()), (2**32, pa.int64()), (2**63, pa.uint64())]
)
def test_an_index_out_of_range_is_named(device, bad, type_):
    with pytest.raises(IndexError, match=rf"gather.* {bad}\b"):
        gather(device, pa.array(["a", "b", "c"]), pa.array([0, None, bad, 77], type_))


def test_indices_must_be_integers(device):
    with pytest.raises(TypeError, match="indices"):
        gather(device, pa.array([1]), pa.array([0.0]))


@pytest.mark.parametrize("option", ["bounds", "negative"])
def test_an_unknown_option_is_named(device, option):
    with pytest.raises(ValueError, match=f"{option}.*clip"):
        gather(device, pa.array([1]), [0], **{option: "clip"})


def test_floats_keep_their_bits(device):
    bits = pa.array([0x7FF8_0000_0000_0123, 0x7FF0_0000_0000_0001, -(2**63)], pa.int64())
    result = gather(device, bits.view(pa.float64()), [2, 1, 0])
    assert pa.chunked_array(result).chunk(0).view(pa.int64()) == bits[::-1]


def test_a_table_without_columns_has_a_row_count(device):
    assert len(gather(device, pa.table({"a": [1, 2]}).select([]), [1, 1, 0])) == 3


def test_offsets_widen_unless_forbidden(device):
    nulls = pa.Array.from_buffers(pa.null(), 2**30, [None])
    lists = pa.ListArray.from_arrays([0, len(nulls)], nulls)
    result = pa.chunked_array(gather(device, lists, [0, 0, 0]))
    assert result.type == pa.large_list(pa.null())
    assert result.chunk(0).offsets.to_pylist() == [0, 2**30, 2**31, 3 * 2**30]
    with pytest.raises(OverflowError, match="gather"):
        gather(device, lists, [0, 0, 0], widen=False)


def test_run_ends_widen_unless_forbidden(device):
    runs = pa.RunEndEncodedArray.from_arrays(pa.array([2, 3], pa.int16()), ["a", "b"])
    rows = [0] * 2**15 + [2]
    assert values(gather(device, runs, rows)) == ["a"] * 2**15 + ["b"]
    with pytest.raises(OverflowError, match="gather"):
        gather(device, runs, rows, widen=False)
