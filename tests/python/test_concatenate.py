import io

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steppe
from arrays import EVERY_TYPE, random_array, random_table, random_type
from oracle import assert_holds_rows


def concatenate(pieces, device, **options):
    return steppe.concatenate([steppe.to_device(piece, device) for piece in pieces], **options)


def encode(indices, values, index_type="int8", ordered=False):
    return pa.DictionaryArray.from_arrays(pa.array(indices, index_type), values, ordered=ordered)


def has_ordered_dictionary(type_):
    """Independent random dictionaries need not agree on an order."""
    if isinstance(type_, pa.BaseExtensionType):
        return has_ordered_dictionary(type_.storage_type)
    if pa.types.is_dictionary(type_):
        return type_.ordered or has_ordered_dictionary(type_.value_type)
    return any(has_ordered_dictionary(type_.field(i).type) for i in range(type_.num_fields))


def assert_appends_slices(table, device, rng):
    """Slices that overlap, come in any order and may be empty."""
    bounds = np.sort(rng.integers(len(table) + 1, size=(5, 2))).tolist()
    on_device = steppe.to_device(table, device)
    result = steppe.concatenate([on_device[start:stop] for start, stop in bounds])
    assert_holds_rows(result, table, [row for start, stop in bounds for row in range(start, stop)])


def assert_appends_random_pieces(type_, device, rng):
    pieces = [random_array(rng, type_, length) for length in rng.permutation([0, 1, 33, 70, 9])]
    whole = pa.chunked_array(pieces)
    assert_holds_rows(concatenate(pieces, device), whole, range(len(whole)))


def test_appends_the_batches_of_arrows_files(arrow_file, device):
    batches = [*arrow_file.to_batches(), arrow_file]
    result = concatenate(batches, device)
    assert_holds_rows(result, arrow_file, 2 * list(range(len(arrow_file))))


def test_appends_slices_of_arrows_files(arrow_file, device):
    assert_appends_slices(arrow_file, device, np.random.default_rng(1))


@pytest.mark.parametrize("type_", [t for t in EVERY_TYPE if not has_ordered_dictionary(t)], ids=str)
def test_appends_pieces_of_every_type(type_, device):
    assert_appends_random_pieces(type_, device, np.random.default_rng(2))


@pytest.mark.parametrize("seed", range(40))
def test_appends_pieces_of_random_nested_types(seed, device):
    rng = np.random.default_rng(seed)
    while has_ordered_dictionary(type_ := random_type(rng)):
        pass
    assert_appends_random_pieces(type_, device, rng)


@pytest.mark.parametrize("seed", range(20))
def test_appends_slices_of_random_tables(seed, device):
    rng = np.random.default_rng(seed)
    assert_appends_slices(random_table(rng, 90), device, rng)


@pytest.mark.parametrize(
    "value_type", [pa.string(), pa.large_binary(), pa.int64(), pa.binary(2)], ids=str
)
def test_merges_dictionaries_as_pyarrow_does(value_type, device):
    rng = np.random.default_rng(3)
    universe = pa.array(range(10, 100)).cast(pa.string()).cast(value_type)
    pieces = [
        encode(rng.integers(30, size=50), universe.take(rng.permutation(90)[:30])) for _ in range(6)
    ]
    expected = pa.chunked_array(pieces).unify_dictionaries().combine_chunks()
    assert pa.array(concatenate(pieces, device)).equals(expected)


def test_parquet_row_groups_become_one_pandas_categorical(device):
    words = [f"word {n}" for n in np.random.default_rng(4).integers(40, size=300)]
    file = io.BytesIO()
    pq.write_table(pa.table({"word": words}), file, row_group_size=25)
    table = pq.read_table(file, read_dictionary=["word"])
    column = pa.table(concatenate(table.to_batches(), device)).to_pandas()["word"]
    assert list(column) == words
    assert sorted(column.cat.categories) == sorted(set(words))


def test_ordered_dictionaries_keep_their_order_or_raise(device):
    def sizes(*names):
        return encode([0, 1], pa.array(names, pa.string_view()), ordered=True)

    huge = "too large to be inline"
    result = pa.array(concatenate([sizes("medium", huge), sizes("small", "medium")], device))
    assert result.dictionary.to_pylist() == ["small", "medium", huge]
    assert result.indices.to_pylist() == [1, 2, 0, 1]
    with pytest.raises(ValueError, match="orders conflict"):
        concatenate([sizes("small", huge), sizes(huge, "small")], device)


def test_polars_enums_of_different_categories_lose_no_value(device):
    pl = pytest.importorskip("polars")

    def frame(*names):
        plain = pl.Series(names, dtype=pl.Enum(names))
        return pl.DataFrame(
            {
                "plain": plain,
                "listed": pl.Series([[name] for name in names], dtype=pl.List(plain.dtype)),
            }
        )

    first, second = frame("a", "b"), frame("c", "d")
    assert pl.DataFrame(concatenate([first, second], device)).rows() == first.rows() + second.rows()
    joined = pl.Series(concatenate([first["plain"], second["plain"]], device))
    assert (joined.name, joined.to_list()) == ("plain", ["a", "b", "c", "d"])
    assert pl.DataFrame(concatenate([first, first], device)).schema == first.schema
    assert pl.Series(concatenate([first["plain"]] * 2, device)).dtype == first["plain"].dtype


def test_dictionary_indices_widen(device):
    pieces = [encode([199, None], range(first, first + 200), "uint8") for first in (0, 100)]
    result = pa.array(concatenate(pieces, device))
    assert result.type.index_type == pa.uint16()
    assert result.to_pylist() == [199, None, 299, None]
    with pytest.raises(OverflowError, match="dictionary indices"):
        concatenate(pieces, device, widen=False)


@pytest.mark.parametrize(
    ("make", "wide_type"),
    [
        (lambda n: pa.ListArray.from_arrays([0, n], pa.nulls(n)), pa.large_list),
        (lambda n: pa.ListViewArray.from_arrays([0], [n], pa.nulls(n)), pa.large_list_view),
    ],
    ids=["list", "list_view"],
)
def test_offsets_widen(make, wide_type, device):
    lengths = [2**30 + 1, 2**30]
    pieces = [make(length) for length in lengths]
    result = pa.array(concatenate(pieces, device))
    result.validate(full=True)
    assert result.type == wide_type(pa.null())
    assert result.value_lengths().to_pylist() == lengths
    with pytest.raises(OverflowError, match="widen is off"):
        concatenate(pieces, device, widen=False)


def test_refuses_pieces_that_do_not_belong_together(device):
    numbers = pa.table({"n": [1]})
    with pytest.raises(TypeError, match="in 'n', piece 1 has float64"):
        concatenate([numbers, pa.table({"n": [1.5]})], device)
    with pytest.raises(TypeError, match="mix tables and columns"):
        concatenate([numbers, numbers["n"]], device)
    with pytest.raises(ValueError, match="at least one piece"):
        concatenate([], device)
