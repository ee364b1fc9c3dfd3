"""Memory and streams shared with torch and CuPy on a GPU."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import steppe

if "cuda:0" not in steppe.devices():
    pytest.skip("needs a GPU", allow_module_level=True)
torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

ROWS = 1_000_000


class Torch:
    from_dlpack = staticmethod(torch.from_dlpack)
    new_stream = staticmethod(torch.cuda.Stream)
    using = staticmethod(torch.cuda.stream)
    upload = staticmethod(lambda values: torch.from_numpy(values).cuda())
    download = staticmethod(lambda tensor: tensor.cpu().numpy())
    address = staticmethod(lambda tensor: tensor.data_ptr())
    number = staticmethod(lambda stream: stream.cuda_stream)


class CuPy:
    from_dlpack = staticmethod(cupy.from_dlpack)
    new_stream = staticmethod(lambda: cupy.cuda.Stream(non_blocking=True))
    using = staticmethod(lambda stream: stream)
    upload = staticmethod(cupy.asarray)
    download = staticmethod(cupy.asnumpy)
    address = staticmethod(lambda tensor: tensor.data.ptr)
    number = staticmethod(lambda stream: stream.ptr)


@pytest.fixture(params=[Torch, CuPy], ids=["torch", "cupy"])
def library(request):
    return request.param


@pytest.fixture
def numbers():
    return steppe.to_device(np.arange(ROWS), "cuda:0")


def on_host(column):
    return np.from_dlpack(column.to_host())


def delay(stream):
    """Keeps a stream busy, so that work that ought to wait for it would otherwise overtake it."""
    with torch.cuda.stream(torch.cuda.ExternalStream(stream) if stream else None):
        torch.cuda._sleep(100_000_000)


def test_tensor_is_shared_both_ways(library):
    tensor = library.upload(np.arange(100, dtype=np.float32))
    column = steppe.Column(tensor)
    assert (column.device, column.type) == ("cuda:0", "float32")
    back = library.from_dlpack(column[10:])
    assert library.address(back) == library.address(tensor) + 40
    np.testing.assert_array_equal(library.download(back), np.arange(10, 100))


def test_tensors_serve_as_mask_and_indices_with_no_copy(library, numbers):
    rng = np.random.default_rng(0)
    mask, indices = rng.random(ROWS + 1) < 0.3, rng.integers(ROWS, size=999, dtype=np.int32)

    def work(operator, argument, expected):
        context = steppe.Context("cuda:0")
        result = operator(numbers, argument, context=context)
        np.testing.assert_array_equal(library.download(library.from_dlpack(result)), expected)
        counters = context.counters
        return counters.launches, counters.copies, counters.peak_bytes

    kept = np.flatnonzero(mask[1:])
    assert work(steppe.filter, library.upload(mask)[1:], kept) == work(
        steppe.filter, steppe.to_device(mask[1:].view(np.uint8), "cuda:0"), kept
    )
    assert work(steppe.gather, library.upload(indices), indices) == work(
        steppe.gather, steppe.to_device(indices, "cuda:0"), indices
    )


@pytest.mark.parametrize("dtype", ["?", "i2", "f2", "f8"])
@pytest.mark.parametrize("step", [1, 3])
def test_booleans_and_strides_come_back(library, dtype, step):
    values = np.random.default_rng(1).integers(-2, 3, 30_001).astype(dtype)
    column = steppe.Column(library.upload(values)[1::step])
    assert pa.array(column).equals(pa.array(values[1::step].copy()))
    back = library.download(library.from_dlpack(column[5:]))
    np.testing.assert_array_equal(back, values[1::step][5:], strict=True)


def test_empty_tensor_comes_back(library):
    column = steppe.Column(library.upload(np.arange(4))[:0])
    assert tuple(library.from_dlpack(column).shape) == (0,)


def test_import_waits_for_the_producer(library, numbers):
    expected = np.arange(ROWS)[::-1].copy()
    indices, zeros, final = map(library.upload, (expected * 0, expected * 0, expected))
    stream = library.new_stream()
    for source in (zeros, final):  # The first round loads the kernels, which itself waits.
        torch.cuda.synchronize()
        with library.using(stream):
            delay(library.number(stream))
            indices[:] = source
            result = steppe.gather(numbers, indices)
    np.testing.assert_array_equal(on_host(result), expected)


@pytest.mark.parametrize("on_new_stream", [False, True])
def test_consumer_waits_for_the_result(library, numbers, on_new_stream):
    context = steppe.Context("cuda:0")
    for first in (1, 2):
        part = numbers[first:]
        delay(context.stream)
        result = steppe.gather(numbers, part, bounds="unchecked", context=context)
        if on_new_stream:
            with library.using(library.new_stream()):
                values = library.download(library.from_dlpack(result))
        else:
            values = library.download(library.from_dlpack(result))
        np.testing.assert_array_equal(values, np.arange(first, ROWS))


@pytest.mark.parametrize("on_new_stream", [False, True])
def test_memory_is_not_reused_while_a_consumer_reads_it(numbers, on_new_stream):
    zeros = steppe.to_device(np.zeros(ROWS, np.int64), "cuda:0")
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream() if on_new_stream else None):
            tensor = torch.from_dlpack(steppe.gather(numbers, numbers))
            copy = torch.empty_like(tensor)
            torch.cuda._sleep(100_000_000)
            copy.copy_(tensor)
            del tensor
            steppe.gather(zeros, numbers)
            np.testing.assert_array_equal(copy.cpu().numpy(), np.arange(ROWS))


def test_calls_run_on_the_callers_stream(library, numbers):
    stream = library.new_stream()
    context = steppe.Context("cuda:0", stream=stream)
    assert context.stream == library.number(stream)
    assert steppe.Context("cuda:0", stream=context.stream).stream == context.stream
    result = steppe.gather(numbers, [5, 3], context=context)
    del stream, context
    assert on_host(result).tolist() == [5, 3]


def test_calls_run_on_the_legacy_stream(numbers):
    context = steppe.Context("cuda:0", stream=torch.cuda.default_stream())
    result = steppe.gather(numbers, torch.tensor([5, 3], device="cuda"), context=context)
    assert torch.from_dlpack(result).tolist() == [5, 3]


def test_results_come_from_torchs_allocator(numbers):
    class TorchResource:
        def allocate(self, size, stream):
            return torch.cuda.caching_allocator_alloc(size, 0, stream)

        def deallocate(self, address, size, stream):
            torch.cuda.caching_allocator_delete(address)

    torch.cuda.init()
    context = steppe.Context("cuda:0", stream=torch.cuda.Stream(), memory_resource=TorchResource())
    before = torch.cuda.memory_allocated()
    result = steppe.gather(numbers, numbers, context=context)
    assert torch.cuda.memory_allocated() >= before + ROWS * 8
    np.testing.assert_array_equal(on_host(result), np.arange(ROWS))
    del result
    assert torch.cuda.memory_allocated() <= before


def test_pinned_tensor_is_host_data():
    column = steppe.Column(torch.arange(5).pin_memory())
    assert column.device == "cpu"
    assert on_host(steppe.to_device(column, "cuda:0")).tolist() == [0, 1, 2, 3, 4]


def test_no_cuda_context_exists_until_one_is_needed():
    program = """
import ctypes, steppe
def is_started():
    driver, flags, active = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint(), ctypes.c_int()
    driver.cuDevicePrimaryCtxGetState(0, ctypes.byref(flags), ctypes.byref(active))
    return active.value
steppe.devices()
column = steppe.filter_indices([True, False])
repr(column), column.__arrow_c_stream__(), column.__dlpack__()
print(is_started())
steppe.to_device(column)
print(is_started())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "0\n1\n"
