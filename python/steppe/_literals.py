"""Python's values and the names of types in Arrow's terms, for python/src/compute.cpp."""

import re
import struct
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

_MOST_DIGITS = 38
_EPOCH = datetime(1970, 1, 1)
_FORMATS = {
    "bool": "b",
    "int8": "c",
    "int16": "s",
    "int32": "i",
    "int64": "l",
    "uint8": "C",
    "uint16": "S",
    "uint32": "I",
    "uint64": "L",
    "float32": "f",
    "float64": "g",
}


def format_of(name: str) -> str | None:
    """The format string of a type of numbers, named as in `Column.type`."""
    if found := re.fullmatch(r"decimal(\d+)\((\d+), ?(\d+)\)", name):
        return found.expand(r"d:\2,\3,\1")
    return _FORMATS.get(name)


def encode(value: Any) -> tuple[str, bytes] | None:
    """The format string and the bytes of a scalar, or None if `value` is not one."""
    match value:
        case None:
            return "n", b""
        case bool():
            return "b", bytes([value])
        case int() if -(2**63) <= value < 2**63:
            return "l", struct.pack("q", value)
        case int() if 0 <= value < 2**64:
            return "L", struct.pack("Q", value)
        case int() | Decimal():
            return _decimal(Decimal(value))
        case float():
            return "g", struct.pack("d", value)
        case str():
            return "u", value.encode()
        case bytes():
            return "z", value
        case datetime() if value.utcoffset() is not None:
            return _span("ts{}:UTC", value - _EPOCH.replace(tzinfo=UTC))
        case datetime():
            return _span("ts{}:", value - _EPOCH)
        case date():
            return "tdD", struct.pack("i", (value - _EPOCH.date()).days)
        case time() if value.tzinfo is None:
            return _span("tt{}", datetime.combine(_EPOCH, value) - _EPOCH)
        case timedelta():
            return _span("tD{}", value)
    if hasattr(value, "as_py"):
        return _of_pyarrow(value)
    if getattr(value, "ndim", None) == 0:
        return _of_tensor(value)
    return None


def _of_pyarrow(scalar: Any) -> tuple[str, bytes] | None:
    if not scalar.is_valid or getattr(scalar.type, "unit", None) != "ns":
        return encode(scalar.as_py())
    zone = getattr(scalar.type, "tz", None) or ""
    formats = {"time64": "ttn", "duration": "tDn", "timestamp": f"tsn:{zone}"}
    return formats[str(scalar.type).partition("[")[0]], struct.pack("q", scalar.value)


def _of_tensor(scalar: Any) -> tuple[str, bytes] | None:
    """Of NumPy, torch or CuPy. A time that Python cannot hold comes out of `item` as a number."""
    item = scalar.item()
    kind = getattr(scalar.dtype, "kind", None)
    if kind not in ("m", "M") or not isinstance(item, int):
        return encode(item)
    if not str(scalar.dtype).endswith("[ns]"):
        raise TypeError(f"Arrow has no unit for {scalar!r}")
    return "tDn" if kind == "m" else "tsn:", struct.pack("q", item)


def _decimal(value: Decimal) -> tuple[str, bytes]:
    exponent = value.as_tuple().exponent
    if not isinstance(exponent, int):
        raise ValueError(f"no decimal type holds {value}")
    scale = max(-exponent, 0)
    precision = max(value.adjusted() + 1 + scale, scale, 1)
    if precision > _MOST_DIGITS:
        raise OverflowError(f"a scalar has {precision} digits, and the limit is {_MOST_DIGITS}")
    numerator, denominator = value.as_integer_ratio()
    unscaled: int = numerator * 10**scale // denominator
    return f"d:{precision},{scale}", unscaled.to_bytes(16, "little", signed=True)


def _span(pattern: str, span: timedelta) -> tuple[str, bytes]:
    count = span // timedelta(microseconds=1)
    nanoseconds = getattr(span, "nanoseconds", 0)  # pandas
    unit, count = ("n", count * 1000 + nanoseconds) if nanoseconds else ("u", count)
    return pattern.format(unit), count.to_bytes(8, "little", signed=True)
