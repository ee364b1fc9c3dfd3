"""Numbers, addresses, URLs and lists, against Python's own conversions."""

import contextlib
import decimal
import ipaddress
import math
import os
from decimal import Decimal
from urllib.parse import quote

import numpy as np
import pyarrow as pa
import pytest

import convert_oracle as oracle
import steppe
import texts
from convert_oracle import EXACT, attempts, check_parser, check_printer, mutated, stored
from steppe import convert
from string_oracle import arrow, assert_rows
from texts import LAYOUTS, lay_out, random_rows

ROWS = 300 * int(os.environ.get("STEPPE_CONVERT_EFFORT", "1"))
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
# The neighbours of the digits and letters in ASCII, bytes that differ from digits in the top bit,
# and what Python would let pass.
NOISE = [*"0019+-.eExXfF/:@G`g \t_\0°¹١"]
ODD = ["", "+", "-", ".", "-.", "e1", "1e", "1e+", " 1", "1 ", "1_0", "--1", "+-1", "1.5", "0x1F"]


def digits(rng, most):
    return "".join(rng.choices(rng.choice(["0123456789", "09", "0005"]), k=rng.randint(0, most)))


def integers(rng, type_):
    """Those around each power of ten or two and each limit, and random ones of every size."""
    limits = np.iinfo(type_)
    powers = [10**n for n in range(21)] + [2**n for n in (0, 4, 7, 8, 15, 16, 31, 32, 56, 63, 64)]
    edges = [sign * power + step for power in powers for sign in (1, -1) for step in (-1, 0)]
    sizes = [rng.randint(1, limits.bits) for _ in range(ROWS)]
    return edges + [rng.choice([1, 1, -1]) * rng.getrandbits(size) for size in sizes]


def fitting(values, type_):
    return [value for value in values if np.iinfo(type_).min <= value <= np.iinfo(type_).max]


@pytest.mark.parametrize("type_", INTEGERS)
def test_integers(device, rng, type_):
    values = integers(rng, type_)
    rows = [f"{value:{rng.choice(['', '+'])}0{rng.choice([1, 1, 20, 30])}}" for value in values]
    rows = [*ODD, "-0", "1" + "9" * 19, "2" + "0" * 19, *rows, *mutated(rng, rows[-ROWS:], NOISE)]
    expected = attempts(oracle.read_integer, rows, type_)
    assert check_parser(convert.to_integers, rows, expected, device, type_) == type_

    values = fitting(values, type_)
    check_printer(convert.from_integers, pa.array(values, type_), [*map(str, values)], device)


@pytest.mark.parametrize("type_", ["int8", "uint16", "int32", "int64", "uint64"])
def test_hex(device, rng, type_):
    values = integers(rng, type_)
    rows = [f"{v:{rng.choice(['', '#'])}0{rng.choice([1, 20])}{rng.choice('xX')}}" for v in values]
    rows = [*ODD, "0x", "x1", "0x0x1", "00x1", *rows, *mutated(rng, rows[-ROWS:], NOISE)]
    expected = attempts(oracle.read_hex, rows, type_)
    assert check_parser(convert.hex_to_integers, rows, expected, device, type_) == type_

    values, width = fitting(values, type_), np.dtype(type_).itemsize
    whole = [value.to_bytes(width, signed=value < 0) for value in values]
    expected = [(raw.lstrip(b"\0") or b"\0").hex().upper() for raw in whole]
    check_printer(convert.integers_to_hex, pa.array(values, type_), expected, device)


def test_ipv4(device, rng):
    fields = [0, 1, 9, 10, 99, 100, 199, 200, 255]
    values = [int.from_bytes(bytes(rng.choices(fields, k=4))) for _ in range(ROWS)]
    values += [rng.getrandbits(32) for _ in range(ROWS)]
    rows = [str(ipaddress.IPv4Address(value)) for value in values]
    check_printer(convert.integers_to_ipv4, pa.array(values, pa.uint32()), rows, device)

    odd = ["1.2.3", "1.2.3.", "1.2.3.4.5", "1.2.3.256", "01.2.3.4", "1.2.3.00", "1..3.4", "1" * 200]
    rows = [*ODD, *odd, *mutated(rng, rows, NOISE)]
    expected = attempts(oracle.read_ipv4, rows)
    assert check_parser(convert.ipv4_to_integers, rows, expected, device) == pa.uint32()


@pytest.mark.parametrize(
    ("true", "false"),
    [("true", "false"), ("1", ""), ("a\0", "a"), ("sí" * 21 + "1", "sí" * 21 + "0")],
    ids=["default", "empty", "zero_byte", "longest"],
)
def test_booleans(device, rng, true, false):
    values = rng.choices([True, False], k=ROWS)
    rows = [true if value else false for value in values]
    check_printer(convert.from_booleans, pa.array(values), rows, device, true, false)

    rows = [true.upper(), true * 70, *mutated(rng, rows, "tE1\0")]
    expected = [{true: True, false: False}.get(row) for row in rows]
    check_parser(convert.to_booleans, rows, expected, device, true, false)


def floats(rng, type_):
    """Random bits, short decimals, and the first and last float of every exponent."""
    width, fraction = np.finfo(type_).bits, np.finfo(type_).nmant
    firsts = range(0, 2 ** (width - 1), 2**fraction)
    bits = [*firsts, *(first - 1 for first in firsts[1:]), *range(30), 2 ** (width - 1)]
    bits += [rng.getrandbits(width) for _ in range(ROWS)]
    short = [f"{digits(rng, 17)}1e{rng.randint(-25, 18)}" for _ in range(ROWS)]
    short += [f"{sign}1e{n}" for n in range(-6, 24) for sign in "+-"] + ["-inf", "-nan"]
    return np.append(np.array(bits, f"uint{width}").view(type_), np.array(short).astype(type_))


@pytest.mark.parametrize("type_", ["float32", "float64"])
def test_floats_print_as_repr_and_read_back(device, rng, type_):
    values = floats(rng, type_)
    # NumPy finds the shortest digits of a float32, and Python lays them out.
    expected = [repr(float(str(value))) for value in values]
    text = check_printer(convert.from_floats, pa.array(values), expected, device)
    read = arrow(convert.to_floats(text, type_)).to_numpy()
    assert read.tobytes() == np.where(np.isnan(values), np.nan, values).astype(type_).tobytes()


def numerals(rng, exponents):
    def numeral():
        most = rng.choice([3, 10, 22, 45])
        point = rng.choice(["", ".", "."])
        exponent = f"{rng.choice('eE')}{rng.randint(-exponents, exponents):{rng.choice('-+')}02}"
        mantissa = digits(rng, most) + point + digits(rng, most)
        return rng.choice(["", "", "-", "+"]) + mantissa + rng.choice(["", exponent])

    rows = [numeral() for _ in range(2 * ROWS)]
    zeros = "0" * 300
    extremes = [
        f"{m}e{sign}{e}" for m in "01" for sign in "+-" for e in (2**31, 2**64, zeros + "1")
    ]
    stretched = [f"{zeros}1.{zeros}", f"1{zeros}e-300", f".{zeros}5e301", zeros, f"{zeros}.1."]
    return [*ODD, *extremes, *stretched, "-0", "5.", ".5", *rows, *mutated(rng, rows[:ROWS], NOISE)]


@pytest.mark.parametrize("type_", ["float32", "float64"])
def test_floats_of_any_spelling(device, rng, type_):
    names = [
        "inf",
        "-Inf",
        "+INFINITY",
        "nan",
        "-NaN",
        "infinit",
        "infinityy",
        "nan(1)",
        "in",
        "İnf",
    ]
    rows = [*names, *numerals(rng, 50 if type_ == "float32" else 350)]
    expected = attempts(oracle.read_float, rows, type_)
    assert check_parser(convert.to_floats, rows, expected, device, type_) == type_


@pytest.mark.parametrize("type_", ["float32", "float64"])
def test_floats_round_correctly_at_and_beside_halfway_points(device, rng, type_):
    limits = np.finfo(type_)
    values = [0, limits.smallest_subnormal, np.nextafter(limits.smallest_normal, 0), limits.max]
    values += [np.abs(value) for value in rng.sample([*floats(rng, type_)], ROWS // 6)]
    values += [2.0 ** (limits.nmant + rng.randint(-6, 10)) * rng.uniform(1, 2) for _ in range(20)]
    rows = []
    with decimal.localcontext(EXACT):
        for value in (float(it) for it in np.array(values, type_) if np.isfinite(it)):
            exponent = max(math.frexp(value)[1] - 1 if value else limits.minexp, limits.minexp)
            halfway = Decimal(value) + Decimal(2) ** (exponent - limits.nmant - 1)
            rows += [f"{halfway:e}", f"{halfway:f}", f"{halfway:.18e}", f"{halfway:.19e}"]
            hair = Decimal(10) ** (halfway.adjusted() - rng.choice([18, 25, 767, 768, 900]))
            rows += [str(halfway + hair), str(halfway - hair)]
    check_parser(convert.to_floats, rows, attempts(oracle.read_float, rows, type_), device, type_)


@pytest.mark.parametrize(
    ("precision", "scale", "bits"),
    [(9, 2, 32), (1, 0, 32), (18, 18, 64), (12, -3, 64), (5, 24, 128)]
    + [(38, scale, 128) for scale in (0, 16, 20, 32, 38, -38)],
)
def test_decimals(device, rng, precision, scale, bits):
    sizes = [rng.randint(0, precision) for _ in range(ROWS)]
    units = [rng.choice([1, -1]) * rng.choice([rng.randrange(10**n), 10**n - 1]) for n in sizes]
    type_ = getattr(pa, f"decimal{bits}")(precision, scale)
    raw = b"".join(unit.to_bytes(bits // 8, "little", signed=True) for unit in units)
    array = pa.Array.from_buffers(type_, len(units), [None, pa.py_buffer(raw)])
    printed = [f"{Decimal(unit).scaleb(-scale, EXACT):f}" for unit in units]
    check_printer(convert.from_fixed_point, array, printed, device)

    halves = [f"{unit}.{rng.choice(['5', '49', '500'])}e{-scale}" for unit in units[:100]]
    rows = ["inf", "nan", *printed[:100], *halves, *numerals(rng, 45)[::3]]
    expected = attempts(oracle.read_decimal, rows, precision, scale)
    parse = convert.to_fixed_point
    assert check_parser(parse, rows, expected, device, precision, scale, bits) == type_


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(device, rng, layout):
    rows = [None if rng.random() < 0.1 else digits(rng, 12) + "7" for _ in range(200)]
    for extra in ([], ["0" * 3000 + "1", "x", None, "1" * 3000, "5"]):
        rows[150:150] = extra
        expected = attempts(oracle.read_integer, rows, "int64")
        check_parser(convert.to_integers, rows, expected, device, "int64", layout=layout)


@pytest.mark.parametrize("count", [0, 1, 31, 32, 33, 64, 96, 128, 129, 1024, 4096, 4097])
def test_row_counts_at_seams(device, count):
    values = pa.array(np.arange(count) ** 3)
    text = convert.from_integers(steppe.to_device(values, device))
    assert arrow(text).equals(values.cast(pa.string()))
    assert arrow(convert.to_integers(text)).equals(values)


@pytest.mark.parametrize("parse", [convert.to_floats, convert.url_decode])
def test_a_dictionary_is_not_spelt_out(device, parse):
    context = steppe.Context(device)
    values = pa.array(["0" * 400, "%FF"])
    for last in (0, 1):
        column = steppe.to_device(
            pa.DictionaryArray.from_arrays([0] * 999 + [last], values), device
        )
        with pytest.raises(ValueError, match="row 999") if last else contextlib.nullcontext():
            assert len(parse(column, context=context)) == 1000
    results = 400 * 1000 if parse is convert.url_decode else 0
    assert context.counters.peak_bytes < results + 200_000


def test_rows_much_longer_than_the_average(device):
    rows = [""] * 3000 + [f"{i:0{30 + i % 90}}" for i in range(400)] + [None] * 100
    expected = attempts(oracle.read_integer, rows, "int16")
    check_parser(convert.to_integers, rows, expected, device, "int16")


@pytest.mark.parametrize("layout", ["string", "sliced_large_string", "dictionary"])
def test_url_encode(device, rng, layout):
    rows = [*random_rows(rng, texts.UNICODE, 3000), "".join(map(chr, range(256)))]
    expected = [row and quote(row, safe="") for row in rows]
    encoded = convert.url_encode(lay_out(rows, layout, device))
    assert_rows(stored(encoded), expected, rows)
    assert_rows(stored(convert.url_decode(encoded)), rows, expected)


@pytest.mark.parametrize(
    "pieces",
    [
        [*"%%%%0127+gG/:@`é", "%20", "%c3%A9", "%F0%9F%98%80", "%25"],
        [*"%4aF", *["abc", "%41"] * 20, "%C3", "%A9", "%ED%A0%80", "%C0%80"],
        ["plain"],
    ],
    ids=["broken_escapes", "broken_characters", "no_escape"],
)
def test_url_decode(device, rng, pieces):
    across_rows = ["%", "41", "%4", "1", "%", "4", "1", "%", "", "41"]
    rows = [*random_rows(rng, pieces, 4000), *across_rows * 12, "%4"]
    expected = attempts(oracle.read_url, rows)
    check_parser(convert.url_decode, rows, expected, device, layout=rng.choice(LAYOUTS))


@pytest.mark.parametrize(
    "type_",
    [
        pa.list_(pa.string()),
        pa.large_list(pa.list_(pa.large_string())),
        pa.list_(pa.list_(pa.list_(pa.string_view()), 2)),
    ],
    ids=["flat", "nested", "fixed"],
)
@pytest.mark.parametrize("separators", [(",", "[", "]"), ("", "", ""), (" and ", "begin ", "»")])
@pytest.mark.parametrize("nulls", [0, 0.1])
def test_format_list_column(device, rng, type_, separators, nulls):
    between, opening, closing = separators

    def draw(type_):
        if rng.random() < nulls:
            return None
        if not pa.types.is_nested(type_):
            return texts.random_text(rng, texts.UNICODE, rng.choice([0, 2, 5, 40]))
        return [
            draw(type_.value_type) for _ in range(getattr(type_, "list_size", rng.randrange(4)))
        ]

    def formatted(value):
        if isinstance(value, list):
            return opening + between.join(map(formatted, value)) + closing
        return "∅" if value is None else value

    rows = [draw(type_) for _ in range(100)]
    column = steppe.to_device(pa.array(rows, type_), device)[3:-2]
    expected = [None if row is None else formatted(row) for row in rows[3:-2]]
    assert_rows(stored(convert.format_list_column(column, "∅", separators)), expected, rows[3:])
