"""Python's own conversions, held to the stricter syntax of steppe.convert.

A reader gives the value of one row as Arrow stores it, or raises ValueError.
"""

import decimal
import ipaddress
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pytest

import steppe
from steppe import convert
from string_oracle import arrow, assert_rows
from texts import lay_out

NUMERAL = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?"
EXACT = decimal.Context(prec=10_000, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
TICKS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
EPOCH = datetime(1970, 1, 1)


def require(holds):
    if not holds:
        raise ValueError


def read_integer(text, type_):
    require(re.fullmatch("[-+]?[0-9]+", text))
    value = int(decimal.Decimal(text))  # `int` refuses thousands of digits
    require(np.iinfo(type_).min <= value <= np.iinfo(type_).max)
    return value


def read_hex(text, type_):
    require(re.fullmatch("(0[xX])?[0-9a-fA-F]+", text))
    value, limits = int(text, 16), np.iinfo(type_)
    require(value < 2**limits.bits)
    return value if value <= limits.max else value - 2**limits.bits


def read_ipv4(text):
    return int(ipaddress.IPv4Address(text))


def read_float(text, type_):
    """The bits."""
    require(re.fullmatch(NUMERAL + "|[-+]?(?ai:inf|infinity|nan)", text))
    value = float(text)
    if type_ == "float64":
        return int(np.float64(value).view(np.int64))
    if 1e-50 < abs(value) < 1e40:
        # Going by way of a float64 would round twice.
        unit = Fraction(2) ** max(int(np.frexp(value)[1]) - 24, -149)
        value = np.copysign(float(round(Fraction(decimal.Decimal(text)) / unit) * unit), value)
    with np.errstate(over="ignore"):
        return int(np.float32(value).view(np.int32))


def read_decimal(text, precision, scale):
    require(re.fullmatch(NUMERAL, text))
    digits, _, exponent = text.lower().partition("e")
    exponent = max(min(decimal.Decimal(exponent or 0), 10**9), -(10**9))
    scaled = decimal.Decimal(digits).scaleb(int(exponent) + scale, EXACT)
    require(scaled.copy_abs() < 10**precision)
    rounded = scaled.quantize(1, decimal.ROUND_HALF_UP, EXACT)
    require(rounded.copy_abs() < 10**precision)
    return rounded.scaleb(-scale, EXACT)


def spelt_out(format_):
    for short, long in {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%6f": "%f"}.items():
        format_ = format_.replace(short, long)
    return format_


def read_timestamp(text, format_, unit):
    """Python is laxer about spaces, the case of literals and the 366th day: see the manual."""
    require(text.isascii())
    moment = datetime.strptime(text, spelt_out(format_))
    epoch = EPOCH if moment.tzinfo is None else EPOCH.replace(tzinfo=UTC)
    microseconds = (moment - epoch) // timedelta(microseconds=1)
    if unit == "D":
        return microseconds // (86_400 * 10**6)
    value = microseconds * TICKS[unit] // 10**6
    require(-(2**63) <= value < 2**63)
    return value


def read_url(text):
    return unquote(text, errors="strict")


def stored(column):
    """The rows, with floats and times as the integers that hold them."""
    array = arrow(column)
    if pa.types.is_floating(array.type) or pa.types.is_temporal(array.type):
        array = array.view(pa.int32() if array.type.bit_width == 32 else pa.int64())
    return array.to_pylist()


def attempts(read, rows, *arguments):
    """What `read` gives for each row, and None where it fails."""

    def attempt(row):
        try:
            return read(row, *arguments)
        except ValueError:
            return None

    return [None if row is None else attempt(row) for row in rows]


TESTS = {
    convert.to_integers: convert.is_integer,
    convert.hex_to_integers: convert.is_hex,
    convert.ipv4_to_integers: convert.is_ipv4,
    convert.to_floats: lambda data, _type: convert.is_float(data),
    convert.to_fixed_point: lambda data, *shape: convert.is_fixed_point(data, *shape[:2]),
    convert.to_timestamps: convert.is_timestamp,
    convert.to_durations: convert.is_duration,
}


def check_parser(parse, rows, expected, device, *arguments, layout="string"):
    """Both ways of handling errors, and the `is_*` function. Returns the type of the result."""
    column = lay_out(rows, layout, device)
    result = parse(column, *arguments, on_error="null")
    assert result.device == device
    assert_rows(stored(result), expected, rows)
    verdicts = [
        None if row is None else value is not None
        for row, value in zip(rows, expected, strict=True)
    ]
    if parse in TESTS:
        assert_rows(stored(TESTS[parse](column, *arguments)), verdicts, rows)
    if False in verdicts:
        with pytest.raises(ValueError, match=f"^{parse.__name__}: row {verdicts.index(False)} is"):
            parse(column, *arguments)
    else:
        assert_rows(stored(parse(column, *arguments)), expected, rows)
    return arrow(result).type


def check_printer(print_, array, expected, device, *arguments):
    """On a slice of `array` with every seventh row null, over its value, and on all of it."""
    is_valid = pa.array([i % 7 != 5 for i in range(len(array))])
    masked = pa.Array.from_buffers(
        array.type, len(array), [is_valid.buffers()[1], array.buffers()[1]]
    )
    with_nulls = [text if i % 7 != 5 else None for i, text in enumerate(expected)]
    for column, rows in [
        (steppe.to_device(masked, device)[3:300], with_nulls[3:300]),
        (steppe.to_device(array, device), expected),
    ]:
        result = print_(column, *arguments)
        assert result.device == device
        assert_rows(stored(result), rows, rows)
    return result


def mutated(rng, rows, letters):
    """`rows` and a null or two, with a character added, dropped or changed in a third of them."""

    def mutate(row):
        if rng.random() < 0.03:
            return None
        if rng.random() < 0.67:
            return row
        at = rng.randrange(len(row) + 1)
        return row[:at] + rng.choice(["", rng.choice(letters)]) + row[at + rng.randrange(2) :]

    return [mutate(row) for row in rows]
