"""Tensors go in and out through DLPack."""

import enum
import weakref

import numpy as np
import pyarrow as pa
import pytest

import steppe

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


class Tensor:
    """Offers nothing but DLPack, and passes on only the keywords that it is told to."""

    def __init__(self, data, **options):
        self.data, self.options = data, options

    def __dlpack_device__(self):
        kind, index = self.data.__dlpack_device__()
        return enum.IntEnum("DeviceType", {"kind": kind}).kind, index

    def __dlpack__(self, *, stream=None):
        return self.data.__dlpack__(**{"stream": stream, **self.options})


def values_of(dtype, count):
    return (np.random.default_rng(0).integers(-3, 4, count)).astype(dtype)


def on_host(column):
    return np.from_dlpack(column, device="cpu")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [0, 1, 333, 9000])
def test_every_dtype_comes_back(device, dtype, count):
    values = values_of(dtype, count)
    column = steppe.to_device(values, device)
    assert pa.array(column).equals(pa.array(values))
    for first in (0, 3):
        again = steppe.Column(Tensor(column[first:]))
        assert again.device == device
        np.testing.assert_array_equal(on_host(again), values[first:], strict=True)


@pytest.mark.parametrize("dtype", ["?", "i2", "f8"])
@pytest.mark.parametrize("step", [2, -1, -7, 0])
def test_strided_tensor_gives_its_values(dtype, step):
    values = values_of(dtype, 9000)
    view = values[::step] if step else np.broadcast_to(values[:1], 50)
    np.testing.assert_array_equal(np.from_dlpack(steppe.Column(view)), view, strict=True)
    np.testing.assert_array_equal(on_host(steppe.filter(view, view.astype("?"))), view[view != 0])


def test_unaligned_tensor_gives_its_values():
    values = np.frombuffer(b"?" + np.arange(5).tobytes(), np.int64, offset=1)
    assert pa.array(steppe.gather(values, values[::-1])).to_pylist() == [4, 3, 2, 1, 0]


def test_numbers_are_shared_read_only_unless_copied():
    values = np.arange(10)
    column = steppe.Column(values)[2:]
    shared, copied = np.from_dlpack(column), np.from_dlpack(column, copy=True)
    assert shared.ctypes.data == values[2:].ctypes.data
    assert not shared.flags.writeable
    assert not np.shares_memory(copied, values)
    assert copied.flags.writeable
    np.testing.assert_array_equal(copied, values[2:])


def test_boolean_mask_is_not_packed_first():
    def launches(mask):
        context = steppe.Context("cpu")
        assert pa.array(steppe.filter_indices(mask, context=context)).to_pylist() == [0, 2]
        return context.counters.launches

    mask = np.array([True, False, True])
    assert launches(mask) == launches(steppe.Column(mask.view(np.uint8)))


def test_tensor_lives_as_long_as_any_user():
    values = np.arange(10)
    alive = weakref.ref(values)
    column = steppe.Column(values)
    unused_capsules = column.__dlpack__(), column.__dlpack__(max_version=(1, 0))
    exported = np.from_dlpack(column)
    del values, column, unused_capsules
    assert alive() is not None
    del exported
    assert alive() is None


def test_copy_on_a_device_has_its_own_memory(device):
    context = steppe.Context(device)
    column = steppe.gather(steppe.to_device(np.arange(10), device), [4, 2], context=context)
    copy = steppe.Column(Tensor(column, copy=True, max_version=(1, 0)))
    del column
    assert context.counters.live_bytes == 0
    assert on_host(copy).tolist() == [4, 2]


@pytest.mark.parametrize(
    ("tensor", "error", "message"),
    [
        (np.zeros((2, 2)), ValueError, "1 dimension, not 2"),
        (np.array(1), ValueError, "1 dimension, not 0"),
        (np.zeros(2, np.complex64), TypeError, "no type"),
    ],
)
def test_tensor_that_is_no_column_is_refused(tensor, error, message):
    with pytest.raises(error, match=message):
        steppe.to_host(tensor)


@pytest.mark.parametrize("dtype", ["?", "i4", "f8"])
def test_fixed_size_lists_are_a_matrix(device, dtype):
    values = values_of(dtype, 60)
    column = steppe.to_device(pa.FixedSizeListArray.from_arrays(values, 5), device)
    for first in (0, 3, 12):
        expected = values.reshape(12, 5)[first:]
        np.testing.assert_array_equal(on_host(column[first:]), expected, strict=True)
    for rows in ([[1], None], [[1], [None]]):
        with pytest.raises(ValueError, match="nulls"):
            steppe.to_device(pa.array(rows, pa.list_(pa.int8(), 1)), device).__dlpack__()


def test_column_that_is_no_tensor_is_refused(device):
    with pytest.raises(ValueError, match="nulls"):
        steppe.to_device(pa.array([1, None]), device).__dlpack__()
    with pytest.raises(TypeError, match="not string"):
        steppe.to_device(pa.array(["a"]), device).__dlpack__()
    with pytest.raises(BufferError, match="copy"):
        steppe.to_device(pa.array([True]), device).__dlpack__(copy=False)
    assert on_host(steppe.to_device(pa.array([None, 5]), device)[1:]).tolist() == [5]
