"""Arrow data goes in and comes back unchanged."""

import datetime
import gc

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import EVERY_TYPE, random_array, random_table
from oracle import assert_holds_rows

ARRAY_METHODS = ["__arrow_c_array__", "__arrow_c_device_array__"]
STREAM_METHODS = ["__arrow_c_stream__", "__arrow_c_device_stream__"]


def offering(method, data):
    """An object with no other way to get at `data`."""
    return type("Producer", (), {method: staticmethod(getattr(data, method))})()


def addresses(array):
    return [buffer.address for buffer in array.buffers() if buffer is not None]


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_every_type_comes_back(device, type_):
    rng = np.random.default_rng(1)
    for count in (0, 1, 150):
        array = random_array(rng, type_, count)
        column = steppe.to_device(array, device)
        assert (column.device, len(column), column.null_count) == (device, count, array.null_count)
        assert_holds_rows(column, array, range(count))
    assert_holds_rows(column[70:73], array, range(70, 73))
    assert_holds_rows(steppe.to_device(array[70:73], device), array, range(70, 73))


@pytest.mark.parametrize("type_", EVERY_TYPE, ids=str)
def test_no_chunks_give_an_empty_column(device, type_):
    empty = pa.chunked_array([], type_)
    assert_holds_rows(steppe.to_device(empty, device), empty, [])


def test_integration_files_come_back_with_their_schema(device, arrow_file):
    table = pa.table(steppe.to_device(arrow_file, device))
    table.validate(full=True)
    assert table.equals(arrow_file, check_metadata=True)


@pytest.mark.parametrize("method", ARRAY_METHODS + STREAM_METHODS)
@pytest.mark.parametrize("seed", range(4))
def test_each_interface_carries_a_table(device, method, seed):
    source = random_table(np.random.default_rng(seed), 60)
    table = steppe.Table(offering(method, steppe.to_device(source, device)[7:50]))
    assert table.device == (device if "device" in method else "cpu")
    assert_holds_rows(table, source, range(7, 50))


def test_schema_keeps_every_detail(device):
    entries = pa.map_(pa.string(), pa.field("value", pa.int8(), False), keys_sorted=True)
    schema = pa.schema(
        [
            pa.field("when", pa.timestamp("ns", "Asia/Kolkata"), False, {"unit": "", "": "\0"}),
            pa.field("größe", pa.dictionary(pa.uint16(), pa.string(), ordered=True)),
            pa.field("", pa.list_(pa.field("id", pa.uuid(), metadata={"a": "b"}))),
            pa.field("", entries),
            pa.field("price", pa.decimal256(40, -3)),
        ],
        metadata={"origin": "test"},
    )
    table = steppe.to_device(pa.Table.from_batches([], schema), device)
    assert pa.schema(table).equals(schema, check_metadata=True)
    for i, field in enumerate(schema):
        assert pa.field(table[i]).equals(field, check_metadata=True)


def test_host_data_is_shared_both_ways():
    array = pa.array([{"n": 1, "s": "a"}, None, {"n": None, "s": "b"}])
    for producer in (array, pa.chunked_array([array[:0], array])):
        assert addresses(pa.array(steppe.Column(producer))) == addresses(array)


def test_producer_memory_lives_as_long_as_any_user():
    before = pa.total_allocated_bytes()
    column = steppe.Table(pa.table({"n": range(1000)}))["n"]
    exported = pa.array(column[10:])
    unused_capsules = column.__arrow_c_device_array__(), column.__arrow_c_stream__()
    del column, unused_capsules
    assert exported.to_pylist() == list(range(10, 1000))
    assert pa.total_allocated_bytes() > before
    del exported
    assert pa.total_allocated_bytes() <= before


def test_chunks_are_joined(device):
    words = [pa.array(chunk).dictionary_encode() for chunk in (["a", "b"], ["c", None, "a"])]
    source = pa.table({"word": pa.chunked_array(words), "n": pa.chunked_array([[1], [2, 3, 4, 5]])})
    table = pa.table(steppe.to_device(source, device))
    assert table["word"].num_chunks == 1
    assert table.to_pydict() == source.to_pydict()


@pytest.mark.parametrize("values", [["a", "b"], [["a"], ["b"]]])
def test_chunks_whose_orders_conflict_keep_their_values(device, values):
    chunks = [
        pa.DictionaryArray.from_arrays([0, 1], order, ordered=True)
        for order in (values, values[::-1])
    ]
    result = pa.array(steppe.to_device(pa.chunked_array(chunks), device))
    assert result.to_pylist() == values + values[::-1]
    assert result.dictionary.to_pylist()[:2] == values


@pytest.mark.parametrize("layout", ["sparse", "dense", "runs"])
def test_extension_over_storage_without_validity_is_read(device, layout):
    codes, children = pa.array([1, 0], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]
    storage = {
        "sparse": pa.UnionArray.from_sparse(codes, children),
        "dense": pa.UnionArray.from_dense(codes, pa.array([0, 1], pa.int32()), children),
        "runs": pa.RunEndEncodedArray.from_arrays([1, 3], children[1]),
    }[layout]
    array = pa.ExtensionArray.from_storage(pa.opaque(storage.type, "name", "vendor"), storage)
    result = pa.array(steppe.to_device(array, device))
    assert (result.type, result.storage.to_pylist()) == (array.type, storage.to_pylist())


def test_unaligned_host_buffers_are_read(device):
    def unaligned(values):
        return pa.py_buffer(b"?" + values.tobytes())[1:]

    offsets = unaligned(np.array([0, 1, 3], np.int32))
    numbers = pa.Array.from_buffers(pa.int64(), 3, [None, unaligned(np.array([7, 8, 9]))])
    lists = pa.Array.from_buffers(pa.list_(pa.int64()), 2, [None, offsets], children=[numbers])
    result = steppe.gather(steppe.to_device(lists, device), [1, 0])
    assert pa.array(result).to_pylist() == [[8, 9], [7]]


def test_table_with_no_columns_keeps_its_rows(device):
    table = steppe.to_device(pa.table({"n": [1, 2, 3]}).select([]), device)
    assert (len(table), table.names, pa.table(table).num_rows) == (3, [], 3)


def test_struct_column_stays_a_column(device):
    array = pa.array([{"n": 1}, {"n": 2}])
    result = steppe.gather(steppe.to_device(array, device), [1, None])
    assert isinstance(result, steppe.Column)
    assert pa.array(result).to_pylist() == [{"n": 2}, None]
    assert isinstance(steppe.to_device(pa.record_batch({"n": [1]}), device), steppe.Table)
    assert steppe.Table(array).names == ["n"]


def test_column_that_gains_nulls_becomes_nullable(device):
    source = pa.table([[1, 2]], pa.schema([pa.field("n", pa.int64(), nullable=False)]))
    column = steppe.to_device(source, device)["n"]
    assert not pa.field(steppe.gather(column, [1])).nullable
    assert pa.field(steppe.gather(column, [None])).nullable


def test_failing_stream_gives_its_reason():
    batch = pa.record_batch({"n": [1]})

    def batches():
        yield batch
        raise OSError("the disk is gone")

    with pytest.raises(RuntimeError, match="the disk is gone"):
        steppe.to_host(pa.RecordBatchReader.from_batches(batch.schema, batches()))


def test_capsule_cannot_be_used_twice():
    capsules = pa.array([1]).__arrow_c_array__()
    producer = type("Producer", (), {"__arrow_c_array__": lambda self: capsules})()
    assert len(steppe.Column(producer)) == 1
    with pytest.raises(ValueError, match="released"):
        steppe.Column(producer)


def test_unknown_export_option_is_refused():
    column = steppe.Column(pa.array([1]))
    assert len(column.__arrow_c_device_array__(None, later=None)) == 2
    with pytest.raises(NotImplementedError, match="later"):
        column.__arrow_c_device_array__(later=1)


# Moves between devices


@pytest.fixture
def gpu(device):
    if device == "cpu":
        pytest.skip("nothing moves on the CPU")
    return steppe.Context(device)


def long_columns():
    count = 30_000
    numbers = pa.array(np.arange(count * 4))
    text = pa.array([f"row number {i:10}" for i in range(count)])
    offsets = pa.array(np.arange(count + 1, dtype=np.int32) * 4)
    return {
        "numbers": numbers,
        "strings": text,
        "views": text.cast(pa.string_view()),
        "lists": pa.ListArray.from_arrays(offsets, numbers),
        "list views": pa.ListViewArray.from_arrays(offsets[:-1], np.full(count, 4), numbers),
        "fixed lists": pa.FixedSizeListArray.from_arrays(numbers, 4),
        "structs": pa.StructArray.from_arrays([text], ["text"]),
        "runs": pa.RunEndEncodedArray.from_arrays(offsets[1:], text),
    }


LONG_COLUMNS = long_columns()


@pytest.mark.parametrize("array", LONG_COLUMNS.values(), ids=LONG_COLUMNS)
@pytest.mark.parametrize("first", [0, 20_000])
def test_slice_moves_only_its_rows(gpu, array, first):
    part = array[first : first + 10]
    uploaded = steppe.to_device(part, context=gpu)
    assert gpu.counters.live_bytes < 2_000
    assert pa.array(uploaded).equals(part)
    downloaded = pa.array(steppe.to_device(array, context=gpu)[first : first + 10])
    assert downloaded.get_total_buffer_size() < 2_000
    assert downloaded.equals(part)


@pytest.mark.parametrize("array", LONG_COLUMNS.values(), ids=LONG_COLUMNS)
def test_empty_slice_exports_as_a_valid_array(array):
    exported = pa.array(steppe.Column(array)[13:13])
    exported.validate(full=True)
    assert exported.equals(array[:0])


def test_scattered_views_move_only_their_values(gpu):
    text = pa.array([f"{i:200}" if i % 300 else None for i in range(5000)], pa.string_view())
    rows = range(0, 5000, 100)
    expected = [text[row].as_py() for row in rows]
    downloaded = pa.array(steppe.gather(steppe.to_device(text, gpu.device), rows))
    assert downloaded.get_total_buffer_size() < 12_000
    assert downloaded.to_pylist() == expected
    uploaded = steppe.to_device(steppe.gather(text, rows), context=gpu)
    assert gpu.counters.live_bytes < 12_000
    assert pa.array(uploaded).to_pylist() == expected


def test_a_slice_of_flat_columns_moves_with_no_copy_but_its_offsets(gpu):
    rng = np.random.default_rng(7)
    types = [pa.bool_(), pa.int16(), pa.decimal128(9), pa.binary(3), pa.string(), pa.large_binary()]
    source = pa.table({str(type_): random_array(rng, type_, 6000) for type_ in [*types, pa.null()]})
    source = source.append_column("coded", pa.array(["a", None, "b"] * 2000).dictionary_encode())
    host = steppe.Context.default_for("cpu")
    for first in (4000, 4003, 5999, 6000):
        part = source[first : first + 300]
        host.reset_counters()
        moved = steppe.to_device(part, context=gpu)
        assert host.counters.peak_bytes - host.counters.live_bytes < 5000
        assert gpu.counters.live_bytes < source.nbytes / 10
        assert pa.table(moved) == part
        back = pa.table(steppe.to_device(source, gpu.device)[first : first + 300])
        back.validate(full=True)
        assert back == part
        del moved


def test_slices_still_share_their_dictionary(gpu):
    words = pa.array([{"word": f"w{n}"} for n in range(100)])
    coded = pa.DictionaryArray.from_arrays(pa.array(np.arange(40_000) % 100, pa.int8()), words)
    table = pa.table({"coded": coded, "n": np.arange(40_000)})
    moved = steppe.to_device(pa.Table.from_batches(table.to_batches(4000)), context=gpu)
    assert pa.table(moved) == table


def test_shared_buffers_move_once(gpu):
    numbers = pa.array(np.arange(1000))
    table = steppe.to_device(pa.table({"a": numbers, "b": numbers}), context=gpu)
    assert (gpu.counters.copies, gpu.counters.live_bytes) == (1, numbers.nbytes)
    back = pa.table(table)
    assert addresses(back["a"].chunk(0)) == addresses(back["b"].chunk(0))


def test_waits_do_not_grow_with_columns(gpu):
    def work(column_count):
        columns = {f"c{i}": [[f"{i}"], None, ["x", None]] * 3 for i in range(column_count)}
        gpu.reset_counters()
        table = steppe.to_device(pa.table(columns), context=gpu)
        assert gpu.counters.waits == 1
        again = steppe.gather(offering("__arrow_c_device_array__", table), [2, 0], context=gpu)
        steppe.to_host(again, context=gpu)
        return gpu.counters.launches, gpu.counters.waits

    assert work(2) == work(100)


def test_data_moves_between_any_two_devices():
    source = random_table(np.random.default_rng(5), 40)
    table = steppe.Table(source)
    for device in steppe.devices():
        table = steppe.to_device(table, device)
        assert table.device == device
        assert_holds_rows(table, source, range(40))


def test_mixed_devices_are_refused(gpu):
    column = steppe.to_device(pa.array([1, 2]), gpu.device)
    with pytest.raises(ValueError, match=f"gather: .*{gpu.device}.*cpu"):
        steppe.gather(column, np.array([0]))
    with pytest.raises(ValueError, match=f"cpu but the context is on {gpu.device}"):
        steppe.filter(pa.array([1]), [True], context=gpu)
    with pytest.raises(ValueError, match="cpu"):
        steppe.concatenate([column, pa.array([3])])


def test_export_keeps_device_memory_until_released(gpu):
    capsules = steppe.to_device(pa.array(["a"]), context=gpu).__arrow_c_device_array__()
    gc.collect()
    assert gpu.counters.live_bytes > 0
    del capsules
    assert gpu.counters.live_bytes == 0


# Other libraries


def polars_frame(pl):
    text = ["a long string that no view can hold inline", None, "b", ""]
    return pl.DataFrame(
        {
            "text": text,
            "category": pl.Series(text, dtype=pl.Categorical),
            "level": pl.Series(["low", "high", None, "low"], dtype=pl.Enum(["low", "mid", "high"])),
            "when": pl.Series([1, 2, None, 4]).cast(pl.Datetime("ms", "Europe/Oslo")),
            "price": pl.Series([1, 2, 3, None]).cast(pl.Decimal(10, 2)),
            "tags": [["x"], [], None, ["y", None]],
            "pair": pl.Series([[1, 2], None, [3, 4], [5, 6]], dtype=pl.Array(pl.Int8, 2)),
            "point": [{"x": 1.5}, None, {"x": None}, {"x": 2.0}],
            "nothing": [None] * 4,
        }
    )


@pytest.mark.parametrize("rows", [[3, 0, 1, 6, 6], []])
def test_polars_comes_back_with_no_cast(device, rows):
    pl = pytest.importorskip("polars")
    testing = pytest.importorskip("polars.testing")
    frame = pl.concat([polars_frame(pl)] * 2, rechunk=False)[1:]
    table = steppe.to_device(frame, device)
    testing.assert_frame_equal(pl.DataFrame(steppe.gather(table, rows)), frame[rows])
    testing.assert_frame_equal(pl.DataFrame(table[2:5]), frame[2:5])
    for series in frame:
        column = steppe.gather(steppe.to_device(series, device), rows)
        testing.assert_series_equal(pl.Series(column), series[rows])
    rebuilt = steppe.Table({name: table[name] for name in table.names})
    testing.assert_frame_equal(pl.DataFrame(rebuilt), frame)


def test_pandas_comes_back_with_no_cast(device):
    pd = pytest.importorskip("pandas")
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3], dtype="Int16"),
            "text": ["a", None, "c"],
            "level": pd.Categorical(["low", "high", "low"], ["low", "mid", "high"], ordered=True),
            "when": pd.date_range("2020-01-01", periods=3, tz="America/Lima"),
        },
        index=pd.Index(["x", "y", "z"], name="key"),
    )
    mask = frame["level"] == "low"
    kept = steppe.filter(steppe.to_device(frame, device), steppe.to_device(mask, device))
    pd.testing.assert_frame_equal(pa.table(kept).to_pandas(), frame[mask])


def test_duckdb_comes_back_with_no_cast(device):
    duckdb = pytest.importorskip("duckdb")
    source = duckdb.sql(
        """select i, 'row ' || i as text, [i, null] as pair, {'x': i * 1.5} as point,
                  map([i], ['v']) as entries, date '2020-01-01' + i::int as day,
                  to_days(i::int) as span, union_value(n := i) as choice
           from range(300) t(i)"""
    )
    picked = steppe.gather(steppe.to_device(source, device), [299, 0])
    result = duckdb.from_arrow(picked)
    assert result.types == source.types
    assert result.fetchall() == source.filter("i in (0, 299)").order("i desc").fetchall()
    assert duckdb.sql("select min(day) from picked").fetchall() == [(datetime.date(2020, 1, 1),)]
