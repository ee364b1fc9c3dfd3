"""What steppe.convert refuses, what its errors say, and that its stub and manual are whole."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest

import steppe
from convert_oracle import stored
from steppe import convert
from stubs import assert_bound_as_declared
from texts import lay_out

ROOT = Path(__file__).resolve().parents[2]
TEXT = pa.array(["1"])
NUMBERS = pa.array([1])
MOMENTS = pa.array([1], pa.timestamp("s"))
DURATIONS = pa.array([1], pa.duration("s"))


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("1.5", '"1.5"'),
        ("", '""'),
        ("é\n\0", r'"é\x0A\x00"'),
        (b"\xff1", r'"\xFF1"'),
        ("9" * 1000, f'"{"9" * 64}"... (1000 bytes)'),
        ("x" + "😀" * 99, f'"x{"😀" * 15}"... (397 bytes)'),
    ],
    ids=["plain", "empty", "control", "not_utf8", "long", "cut_character"],
)
@pytest.mark.parametrize("layout", ["sliced_string", "string_view", "sliced_dictionary"])
def test_an_error_shows_the_first_bad_row(device, row, shown, layout):
    message = f"to_integers: row 2 is not a valid int8: {shown}"
    with pytest.raises(ValueError, match=f"^{re.escape(message)}$"):
        convert.to_integers(lay_out(["1", None, row, "other", "1"] * 3, layout, device), "int8")


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("to_integers", [NUMBERS], TypeError, "must be text, not int64"),
        ("to_integers", [TEXT, "float32"], TypeError, "must be an integer type"),
        ("to_integers", [TEXT, "int"], ValueError, "int32"),
        ("is_hex", [TEXT, int], TypeError, "an Arrow type or its name"),
        ("to_floats", [TEXT, pa.float16()], TypeError, "float32 or float64"),
        ("from_integers", [TEXT], TypeError, "must be integers"),
        ("from_integers", [NUMBERS.dictionary_encode()], TypeError, "must be integers"),
        ("integers_to_hex", [MOMENTS], TypeError, "must be integers"),
        ("integers_to_ipv4", [NUMBERS], TypeError, "must be uint32"),
        ("from_floats", [NUMBERS], TypeError, "float32 or float64"),
        ("from_booleans", [NUMBERS], TypeError, "must be booleans"),
        ("to_booleans", [TEXT, "a", "a"], ValueError, "must differ"),
        ("to_booleans", [TEXT, "a" * 65], ValueError, "over 64 bytes"),
        ("to_fixed_point", [TEXT, 0, 0], ValueError, "from 1 to 38, not 0"),
        ("to_fixed_point", [TEXT, 10, 0, 32], ValueError, "from 1 to 9, not 10"),
        ("to_fixed_point", [TEXT, 5, 0, 256], ValueError, "bits must be"),
        ("is_fixed_point", [TEXT, 5, 2**32], ValueError, "from -38 to 38"),
        ("from_fixed_point", [pa.array([1], pa.decimal256(40))], TypeError, "32, 64 or 128"),
        ("to_timestamps", [TEXT, ""], ValueError, "is empty"),
        ("to_timestamps", [TEXT, "%Y%"], ValueError, "a lone %"),
        ("to_timestamps", [TEXT, "%é"], ValueError, "has %é,"),
        ("to_timestamps", [TEXT, "%G"], ValueError, "has %G,"),
        ("to_timestamps", [TEXT, "%F %b"], ValueError, "%m and %b give the same field"),
        ("is_timestamp", [TEXT, "x" * 257], ValueError, "too long"),
        ("is_timestamp", [TEXT, "%Y", "h"], ValueError, "unit"),
        ("from_timestamps", [DURATIONS, "%Y"], TypeError, "timestamps or dates"),
        (
            "from_timestamps",
            [MOMENTS.cast(pa.timestamp("s", "Asia/Baku")), "%Y"],
            TypeError,
            "Baku",
        ),
        ("to_durations", [TEXT, "%Y"], ValueError, "has %Y,"),
        ("to_durations", [TEXT, "-%S"], ValueError, "cannot start with a minus"),
        ("to_durations", [TEXT, "%D", "D"], ValueError, "cannot count days"),
        ("to_durations", [TEXT, "%H%S"], ValueError, "text between %H and %S"),
        ("to_durations", [TEXT, "%S%M", "ms"], ValueError, "text between %S and %M"),
        ("from_durations", [MOMENTS, "%S"], TypeError, "must be durations"),
        ("url_decode", [TEXT.cast(pa.binary())], TypeError, "must be text"),
        ("format_list_column", [pa.array([[1]])], TypeError, "lists of text"),
        ("format_list_column", [pa.array([["a"]]), "", (",", "[")], ValueError, "between, open"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(name, arguments, error, message):
    with pytest.raises(error, match=f"^{name}: .*{re.escape(message)}"):
        getattr(convert, name)(*arguments)


def test_types_may_be_arrows_and_none_is_the_default():
    assert pa.array(convert.to_integers(TEXT, pa.uint16())).type == pa.uint16()
    assert pa.array(convert.to_floats(TEXT, None, on_error=None)).type == pa.float64()
    assert stored(convert.to_integers(pa.chunked_array([TEXT, TEXT]))) == [1, 1]


def test_stub_and_manual_match_the_module():
    stub = ast.parse(Path(steppe.__file__).with_name("convert.pyi").read_text()).body
    functions = [node for node in stub if isinstance(node, ast.FunctionDef)]
    assert {function.name for function in functions} == set(convert.__all__)
    manual = (ROOT / "docs" / "convert.md").read_text()
    for function in functions:
        assert_bound_as_declared(convert, function)
        assert re.search(rf"`{function.name}\b", manual)


def test_benchmark_agrees_with_pyarrow():
    script = ROOT / "bench" / "compare_convert.py"
    output = subprocess.check_output([sys.executable, script, "--rows=100"], text=True)
    assert {"to_integers,40_bits", "from_floats,random_bits"} <= set(output.split())


def test_a_share_of_all_floats_survives_a_round_trip():
    script = ROOT / "bench" / "round_trip_floats.py"
    output = subprocess.check_output([sys.executable, script, "--share=1e-6"], text=True)
    assert re.fullmatch(r"4295 float32s survive on \S+\n1000 float64s survive on \S+\n", output)
