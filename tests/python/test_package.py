"""The package as a Python user meets it."""

import ast
import ctypes
import gc
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import EVERY_TYPE, random_array
from stubs import assert_bound_as_declared

PACKAGE = Path(steppe.__file__).parent


@pytest.fixture
def table(device):
    return steppe.to_device(pa.table({"n": [1, None, 3], "s": ["a", "b", "c"]}), device)


def values(column):
    return pa.array(column).to_pylist()


def test_table_gives_columns_by_name_and_position(table, device):
    assert (len(table), table.names, table.device) == (3, ["n", "s"], device)
    assert values(table["s"]) == values(table[1]) == values(table[-1]) == ["a", "b", "c"]
    column = table[np.int64(0)]
    assert (column.name, column.type, column.null_count) == ("n", "int64", 1)
    assert (table.to_host().device, column.to_host().name) == ("cpu", "n")
    with pytest.raises(KeyError, match="missing"):
        table["missing"]
    with pytest.raises(IndexError, match="no column -3"):
        table[-3]


@pytest.mark.parametrize("rows", [slice(1, None), slice(-2, -1), slice(2, 1), slice(-9, 9)])
def test_slices_follow_python(table, rows):
    assert values(table[rows]["s"]) == values(table["s"][rows]) == ["a", "b", "c"][rows]


def test_slice_with_a_step_is_refused(table):
    with pytest.raises(ValueError, match="step"):
        table[::2]


def test_table_is_built_from_columns():
    table = steppe.Table({"a": np.arange(2), "b": pa.array(["x", None])})
    assert pa.table(table).to_pydict() == {"a": [0, 1], "b": ["x", None]}
    with pytest.raises(ValueError, match="'b' has 1 rows"):
        steppe.Table({"a": np.arange(2), "b": np.arange(1)})


def test_lists_serve_as_indices_and_masks(table):
    column = table["s"]
    assert values(steppe.gather(column, [2, None, np.int8(0)])) == ["c", None, "a"]
    assert values(steppe.gather(column, range(2))) == ["a", "b"]
    assert values(steppe.gather(column, ())) == []
    assert values(steppe.filter(column, [np.True_, None, False], null_mask="emit")) == ["a", None]
    assert values(steppe.filter_indices([False, None] * 5 + [True])) == [10]


def test_none_stands_for_a_default(table):
    with pytest.raises(IndexError):
        steppe.gather(table, [-1], bounds=None, negative=None, widen=None, context=None)


def test_concatenate_keeps_the_kind_and_name(table):
    assert len(steppe.concatenate(table[i:] for i in range(3))) == 6
    column = steppe.concatenate([table["s"][2:], table["s"]])
    assert (column.name, values(column)) == ("s", ["c", "a", "b", "c"])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t: steppe.gather(t, [3]), IndexError, "gather"),
        (lambda t: steppe.gather(t, [2**70]), OverflowError, "int"),
        (lambda t: steppe.gather(t, [True]), TypeError, "not booleans"),
        (lambda t: steppe.gather(t, [0.5]), TypeError, "float"),
        (lambda t: steppe.gather(t, 0), TypeError, "indices must offer .* int does not"),
        (lambda t: steppe.gather(t, t), TypeError, "gather"),
        (lambda t: steppe.gather([1], [0]), TypeError, "data must offer"),
        (lambda t: steppe.gather(t, [0], bounds="clip"), ValueError, "gather: bounds .* 'clip'"),
        (lambda t: steppe.gather(t, [0], context="cpu"), TypeError, "Context"),
        (lambda t: steppe.filter(t, [True]), ValueError, "filter"),
        (lambda t: steppe.filter(t, [0, 2, 1]), TypeError, "not 2"),
        (lambda t: steppe.concatenate([]), ValueError, "concatenate"),
        (lambda t: steppe.concatenate([t, t[0]]), TypeError, "mix"),
        (lambda t: steppe.to_device(t, "tpu"), ValueError, "'tpu' is not a device"),
        (lambda t: steppe.to_device(t, "cuda:99"), RuntimeError, "no device cuda:99"),
        (lambda t: steppe.Table(t[0]), TypeError, "struct"),
        (lambda t: steppe.Context(stream="fast"), TypeError, "stream"),
        (lambda t: steppe.Context(memory_resource=1), TypeError, "allocate"),
    ],
)
def test_errors_are_builtin_and_name_the_cause(table, call, error, message):
    with pytest.raises(error, match=message) as caught:
        call(table)
    assert caught.type is error


def test_repr_shows_types_and_first_values(device):
    source = pa.table(
        {
            "n": pa.array([1, None, -3, 4, 5, 6], pa.int8()),
            "text": ["é" * 99, "a\nb"] + [""] * 4,
            "point": [{"x": [0.5], "on": True}] + [None] * 5,
            "day": pa.array(range(-1, 5), pa.date32()),
            "price": [Decimal("-1.25")] * 6,
        }
    )
    table = steppe.to_device(source, device)
    assert repr(table[:2]).splitlines() == [
        f"steppe.Table of 2 rows and 5 columns on {device}",
        "  n: int8 [1, null]",
        f"  text: string ['{'é' * 16}...', 'a\\nb']",
        "  point: struct<x: list<item: float64>, on: bool> [{x: [0.5], on: true}, null]",
        "  day: date32 [1969-12-31, 1970-01-01]",
        "  price: decimal128(3, 2) [-1.25, -1.25]",
    ]
    assert repr(table[0]).splitlines() == [
        f"steppe.Column of 6 rows on {device}",
        "  n: int8 [1, null, -3, 4, 5, ...]",
    ]


def test_repr_is_short_for_every_type(device):
    rng = np.random.default_rng(2)
    for type_ in EVERY_TYPE:
        assert len(repr(steppe.to_device(random_array(rng, type_, 30), device))) < 220
    wide = steppe.to_device(pa.table({f"c{i}": [i] for i in range(100)}), device)
    assert len(repr(wide).splitlines()) == 22


class HostResource:
    def __init__(self):
        self.blocks = {}
        self.trims = 0

    def allocate(self, size, stream):
        block = (ctypes.c_longdouble * (size // 16 + 1))()
        self.blocks[ctypes.addressof(block), size] = block
        return ctypes.addressof(block)

    def deallocate(self, address, size, stream):
        del self.blocks[address, size]

    def trim(self):
        self.trims += 1


def test_resource_serves_results_and_lives_as_long_as_they_do():
    resource = HostResource()
    blocks, alive = resource.blocks, weakref.ref(resource)
    context = steppe.Context("cpu", memory_resource=resource)
    result = steppe.gather(np.arange(10), [3, 4], context=context)
    context.trim()
    assert resource.trims == 1
    assert context.counters.live_bytes == sum(size for _, size in blocks) > 0
    del context, resource
    assert values(result) == [3, 4]
    assert alive() is not None
    del result
    assert (blocks, alive()) == ({}, None)


def raise_(error):
    raise error


@pytest.mark.parametrize(
    ("allocate", "error", "message"),
    [
        (lambda *_: None, MemoryError, "gather: the memory resource refused"),
        (lambda *_: raise_(MemoryError()), MemoryError, "gather: the memory resource refused"),
        (lambda *_: raise_(OSError("quota")), OSError, "quota"),
        (lambda *_: "here", TypeError, "allocate must return"),
    ],
)
def test_failing_resource_leaves_the_context_usable(allocate, error, message):
    resource = HostResource()
    context = steppe.Context("cpu", memory_resource=resource)
    resource.allocate = allocate
    with pytest.raises(error, match=message):
        steppe.gather(np.arange(10), [3], context=context)
    del resource.allocate
    assert values(steppe.gather(np.arange(10), [3], context=context)) == [3]
    assert resource.blocks == {}


def test_result_may_be_dropped_while_an_exception_unwinds():
    resource = HostResource()
    context = steppe.Context("cpu", memory_resource=resource)
    with pytest.raises(ZeroDivisionError):
        max(steppe.gather(np.arange(10), [3], context=context), 1 / 0)
    assert resource.blocks == {}


def test_stream_object_is_read_and_kept_alive(device):
    number = steppe.Context(device).stream
    stream = type("Stream", (), {"__cuda_stream__": lambda self: (0, number)})()
    alive = weakref.ref(stream)
    context = steppe.Context(device, stream=stream)
    assert context.stream == number
    result = steppe.gather(steppe.to_device(np.arange(3), device), [2], context=context)
    del stream, context
    assert alive() is not None
    del result
    gc.collect()
    assert alive() is None


def test_counters_count_and_reset(table):
    context = steppe.Context(table.device)
    result = steppe.filter(table, [True, False, True], context=context)
    context.synchronize()
    before = context.counters
    context.reset_counters()
    assert before.launches > 0
    assert before.peak_bytes >= before.live_bytes > 0
    assert (context.counters.launches, context.counters.live_bytes) == (0, before.live_bytes)
    assert f"launches={before.launches}" in repr(before)
    del result
    assert context.counters.live_bytes == 0


def test_other_threads_run_during_a_call():
    """With switching off, the other thread can only run if the call lets go of the GIL."""
    column = steppe.Column(np.arange(100_000))
    go, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(len(steppe.gather(column, column)) and ran.is_set() for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_threads_share_a_python_resource():
    resource = HostResource()
    context = steppe.Context("cpu", memory_resource=resource)

    def pick(row):
        return values(steppe.gather(np.arange(200), [row], context=context))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pick, range(200))) == [[row] for row in range(200)]
    assert resource.blocks == {}


def test_package_needs_no_other_and_exits_cleanly_with_live_objects():
    program = """
import ctypes, steppe
class Resource:
    block = (ctypes.c_longdouble * 1000)()
    def allocate(self, size, stream): return ctypes.addressof(self.block)
    def deallocate(self, address, size, stream): pass
context = steppe.Context("cpu", memory_resource=Resource())
kept = steppe.gather(steppe.filter_indices([False, True]), [0], context=context)
capsules = kept.__arrow_c_stream__(), kept.__dlpack__()
print(len(kept))
"""
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(
        [sys.executable, "-S", "-c", program], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "1\n", "")


def test_stub_matches_the_module():
    stub = ast.parse((PACKAGE / "_core.pyi").read_text()).body
    functions = [it for it in stub if isinstance(it, ast.FunctionDef) and it.name[0] != "_"]
    classes = {node.name: node for node in stub if isinstance(node, ast.ClassDef)}
    assert {name for name in dir(steppe._core) if name[0] != "_"} == {
        name for name in [*classes, *(node.name for node in functions)] if name[0] != "_"
    }
    for function in functions:
        assert_bound_as_declared(steppe, function)
    for name in ("Table", "Column", "Context", "Counters", "Aggregator"):
        owners = [classes[name], *(classes[base.id] for base in classes[name].bases)]
        declared = {member.name for owner in owners for member in owner.body}
        bound = {member for member in vars(getattr(steppe, name)) if member[0] != "_"}
        assert bound <= declared <= set(dir(getattr(steppe, name)))


def test_type_checker_follows_tables_and_columns(tmp_path):
    pytest.importorskip("mypy")
    program = """
from typing import assert_type
import steppe
def use(table: steppe.Table) -> None:
    assert_type(steppe.filter(table[1:], table["keep"]), steppe.Table)
    assert_type(steppe.concatenate([steppe.gather(table[0], [1, None])]), steppe.Column)
    steppe.gather(table, [0], bounds="clip")  # type: ignore[call-overload]
    most = steppe.Aggregation("v", "max", where=table["keep"])
    assert_type(steppe.group_by(table, "k", [("v", "sum"), most]), steppe.Table)
    steppe.group_by(table, "k", [("v", "total")])  # type: ignore[list-item]
"""
    command = [sys.executable, "-m", "mypy", "--strict", "-c", program]
    environment = {"MYPYPATH": str(PACKAGE.parent)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
