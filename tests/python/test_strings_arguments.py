"""What steppe.strings accepts, what it refuses, and what it says of itself."""

import ast
import re
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import steppe
from steppe import strings
from string_calls import TYPICAL
from string_oracle import Call, arrow
from stubs import assert_bound_as_declared

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def text(device):
    return steppe.to_device(pa.table({"title": ["a-b", None, "é"]}), device)["title"]


def values(column):
    return arrow(column).to_pylist()


def test_results_keep_the_name_of_their_column(text):
    assert strings.contains(text, text).name == strings.concatenate([text, text]).name == "title"
    assert strings.partition(text, "-").names == ["before", "separator", "after"]


def test_other_libraries_columns_serve_directly():
    chunks = pa.chunked_array([["a"], ["b", None]])
    assert values(strings.repeat_strings(chunks, np.arange(1, 4))) == ["a", "bb", None]
    assert values(strings.zfill(chunks, np.int8(2))) == ["0a", "0b", None]
    assert values(strings.concatenate(pa.table([chunks, chunks], "xy"), "-")) == [
        "a-a",
        "b-b",
        None,
    ]


@pytest.mark.parametrize("type_", [pa.string(), pa.large_string(), pa.string_view()])
def test_lists_of_targets_may_be_arrow_arrays(text, device, type_):
    targets = pa.array([None, "b", "é"], type_)[1:]
    assert values(strings.find_multiple(text, targets)) == [[2, -1], None, [-1, 0]]
    replaced = strings.replace_multiple(text, steppe.to_device(targets, device), "*")
    assert values(replaced) == ["a-*", None, "*"]


def test_characters_may_be_given_by_number(text):
    assert values(strings.translate(text, str.maketrans("aé", "éa", "-"))) == ["éb", None, "a"]
    assert values(strings.filter_characters(text, [(98, "é")])) == ["b", None, "é"]


def test_none_stands_for_a_default(text):
    assert values(strings.pad(text, 2, None, None, widen=None, context=None))[2] == "é "
    assert values(strings.slice_strings(text, None, None, None)) == values(text)
    assert values(strings.join_strings(text, None)) == ["a-bé"]


def test_positions_of_any_size_clamp(text, device):
    assert values(strings.slice_strings(text, -(10**30), 10**30)) == values(text)
    stops = steppe.to_device(np.full(3, 2**64 - 1, np.uint64), device)
    assert values(strings.slice_strings(text, 0, stops)) == values(text)


SHORT, NUMBERS = pa.array(["a"]), pa.array([1, 2, 3])
REFUSALS = [
    (Call("find", 1), TypeError, "target must be a str or a column, not int"),
    (Call("find", b"a"), TypeError, "target .* not bytes"),
    (Call("find", None), TypeError, "target .* not NoneType"),
    (Call("find", "a", 1.0), TypeError, "start must be an integer, not float"),
    (Call("find", "\ud800"), ValueError, "target holds a lone surrogate"),
    (Call("find", SHORT), ValueError, ""),
    (Call("contains", NUMBERS), TypeError, "int64"),
    (Call("contains", ["a", "b", "c"]), TypeError, "not list"),
    (Call("find_multiple", "ab"), TypeError, "targets must be a list"),
    (Call("find_multiple", ["a", 1]), TypeError, "targets must be made of strings, not int"),
    (Call("find_multiple", ["a", None]), ValueError, "null"),
    (Call("like", "a!", "!"), ValueError, "escape"),
    *((Call("like", "a", escape), ValueError, "escape") for escape in ("", "!!")),
    (Call("all_characters_of_type", "word"), ValueError, "types must be one of .* not 'word'"),
    (Call("all_characters_of_type", 1), TypeError, "types"),
    (Call("filter_characters_of_type"), ValueError, "exactly one"),
    (Call("filter_characters_of_type", keep="alpha", remove="digit"), ValueError, "exactly one"),
    (Call("repeat_strings", True), TypeError, "not bool"),
    (Call("repeat_strings", pa.array([1.0] * 3)), TypeError, "float64"),
    (Call("zfill", NUMBERS[1:]), ValueError, ""),
    (Call("slice_strings", step=0), ValueError, "step"),
    *((Call(name, ""), ValueError, "empty") for name in ("partition", "rpartition", "split")),
    (Call("rsplit_record", ""), ValueError, "empty"),
    (Call("split_record", " ", -1), ValueError, "maxsplit"),
    (Call("strip", "middle"), ValueError, "side must be one of"),
    (Call("strip", whitespace="all"), ValueError, "whitespace must be one of"),
    *((Call("pad", 3, fill=fill), ValueError, "fill") for fill in ("", "ab")),
    *((Call("wrap", width), ValueError, "width") for width in (0, -1)),
    (Call("translate", "ab"), TypeError, "mapping must be a dict"),
    (Call("translate", {"ab": "c"}), ValueError, "'ab', which is not one character"),
    (Call("translate", {"a": 0x110000}), ValueError, "code point"),
    (Call("translate", {"a": "\udc00"}), ValueError, "surrogate"),
    (Call("translate", {"a": 0xD800}), ValueError, ""),
    (Call("filter_characters", ["az"]), TypeError, "pairs"),
    (Call("filter_characters", [("a",)]), ValueError, "not a pair"),
    (Call("filter_characters", [("z", "a")]), ValueError, "range"),
    (Call("replace", "a", "b", -1), ValueError, "max_count"),
    (Call("replace_multiple", ["a", ""], "b"), ValueError, "empty"),
    (Call("replace_multiple", ["a", "b", "c"], ["1", "2"]), ValueError, "replacement"),
    (Call("join_list_elements"), TypeError, "string"),
    (Call("concatenate"), TypeError, "a table or a list of columns"),
    (Call("to_lower", widen=1), TypeError, "widen must be True or False"),
]


def assert_refused(name, device, error, message, *arguments, **keywords):
    context = steppe.Context(device)
    placed = [steppe.to_device(a, device) if isinstance(a, pa.Array) else a for a in arguments]
    with pytest.raises(error, match=f"^{name}: .*{message}"):
        getattr(strings, name)(*placed, **keywords, context=context)
    assert context.counters.launches == 0


@pytest.mark.parametrize(("call", "error", "message"), REFUSALS, ids=ascii)
def test_bad_arguments_are_refused_before_any_work(device, call, error, message):
    # Views would have to be copied first.
    views = pa.array(["a-b", None, "é"], pa.string_view())
    assert_refused(call.name, device, error, message, views, *call.arguments, **call.keywords)


def test_bad_joins_are_refused_before_any_work(device, text):
    for error, message, arguments in [
        (ValueError, "column", [[]]),
        (ValueError, "", [[text, text[1:]]]),
        (TypeError, "made of columns, not str", [[text, "a"]]),
        (ValueError, "null_as", [[text], "", "replace"]),
        (ValueError, "null_as", [[text], "", "skip", "?"]),
    ]:
        assert_refused("concatenate", device, error, message, *arguments)


@pytest.mark.parametrize("call", TYPICAL, ids=repr)
def test_only_text_is_taken(device, call):
    others = [NUMBERS, NUMBERS.dictionary_encode(), ["a"]]
    for data in others if "utf8" in call.name else [*others, pa.array([b"a"])]:
        assert_refused(call.name, device, TypeError, "", data, *call.arguments, **call.keywords)


def test_bad_arrays_of_targets_are_refused(text):
    with pytest.raises(ValueError, match="find_multiple: targets must not hold a null"):
        strings.find_multiple(text, text)
    with pytest.raises(TypeError, match="find_multiple: targets must hold strings, not int64"):
        strings.find_multiple(text, NUMBERS)


def test_a_rows_pattern_must_not_end_in_its_escape(text, device):
    with pytest.raises(ValueError, match=r"like: .*escape"):
        strings.like(text, steppe.to_device(pa.array(["a!!", "a", "a!"]), device), "!")


@pytest.mark.skipif(len(steppe.devices()) < 2, reason="needs two devices")
def test_columns_must_share_a_device():
    with pytest.raises(ValueError, match="contains"):
        strings.contains(steppe.to_device(SHORT), SHORT)


@pytest.mark.parametrize(("size", "widen"), [(2**31, False), (2**42, True), (2**63 - 1, True)])
@pytest.mark.parametrize("name", ["pad", "zfill", "repeat_strings"])
def test_oversized_results_are_refused_before_they_are_made(text, device, name, size, widen):
    context = steppe.Context(device)
    arguments = [size] if name == "pad" else [size, steppe.to_device(np.full(3, size), device)]
    for argument in arguments:
        with pytest.raises(OverflowError, match=name):
            getattr(strings, name)(text, argument, widen=widen, context=context)
    assert context.counters.peak_bytes < 2**20
    with pytest.raises(OverflowError, match="repeat_string"):
        strings.repeat_string("abcd", size)


def test_oversized_replacements_are_refused():
    huge = "x" * 2**25
    assert_refused("replace", "cpu", OverflowError, "32 MiB", SHORT, "a", huge)
    assert_refused("filter_characters", "cpu", OverflowError, "32 MiB", SHORT, [], True, huge)


def test_calls_let_go_of_the_gil():
    """With switching off, the other thread can only run during a call."""
    column = steppe.Column(pa.array(["a" * 10_000]))
    go, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(), ran.set()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        go.set()
        assert any(len(strings.to_upper(column)) and ran.is_set() for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_stub_and_manual_match_the_module():
    stub = ast.parse(Path(strings.__file__).with_suffix(".pyi").read_text()).body
    declared = {node.name for node in stub if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert declared == set(strings.__all__)
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for function in (node for node in stub if isinstance(node, ast.FunctionDef)):
        assert_bound_as_declared(strings, function)
        assert re.search(rf"`{function.name}\b", manual)


def test_benchmark_runs_the_functions_it_is_given():
    script = ROOT / "bench" / "compare_strings.py"
    output = subprocess.check_output([sys.executable, script, "--megabytes=0.02", "pad"], text=True)
    assert [line.split()[0] for line in output.splitlines()] == ["ms", "pad,32B", "pad,8KiB"]
