from collections.abc import Iterable
from typing import Literal, Protocol, SupportsIndex, TypeAlias

from steppe._core import Column, Context
from steppe._protocols import Data

class _ArrowType(Protocol):
    def __arrow_c_schema__(self) -> object: ...

_Signed: TypeAlias = Literal["int8", "int16", "int32", "int64"]
_Unsigned: TypeAlias = Literal["uint8", "uint16", "uint32", "uint64"]
_IntegerType: TypeAlias = _Signed | _Unsigned | _ArrowType | None
_FloatType: TypeAlias = Literal["float32", "float64"] | _ArrowType | None
_OnError: TypeAlias = Literal["raise", "null"] | None
_Unit: TypeAlias = Literal["s", "ms", "us", "ns"] | None

def to_integers(
    data: Data,
    type: _IntegerType = "int64",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_integer(
    data: Data, type: _IntegerType = "int64", *, context: Context | None = None
) -> Column: ...
def from_integers(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def hex_to_integers(
    data: Data,
    type: _IntegerType = "int64",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_hex(
    data: Data, type: _IntegerType = "int64", *, context: Context | None = None
) -> Column: ...
def integers_to_hex(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def ipv4_to_integers(
    data: Data, *, on_error: _OnError = "raise", context: Context | None = None
) -> Column: ...
def is_ipv4(data: Data, *, context: Context | None = None) -> Column: ...
def integers_to_ipv4(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def to_booleans(
    data: Data,
    true: str | None = "true",
    false: str | None = "false",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def from_booleans(
    data: Data,
    true: str | None = "true",
    false: str | None = "false",
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def to_floats(
    data: Data,
    type: _FloatType = "float64",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_float(data: Data, *, context: Context | None = None) -> Column: ...
def from_floats(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def to_fixed_point(
    data: Data,
    precision: SupportsIndex,
    scale: SupportsIndex,
    bits: Literal[32, 64, 128] | None = 128,
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_fixed_point(
    data: Data, precision: SupportsIndex, scale: SupportsIndex, *, context: Context | None = None
) -> Column: ...
def from_fixed_point(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def to_timestamps(
    data: Data,
    format: str,
    unit: _Unit | Literal["D"] = "us",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_timestamp(
    data: Data, format: str, unit: _Unit | Literal["D"] = "us", *, context: Context | None = None
) -> Column: ...
def from_timestamps(
    data: Data, format: str, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def to_durations(
    data: Data,
    format: str,
    unit: _Unit = "us",
    *,
    on_error: _OnError = "raise",
    context: Context | None = None,
) -> Column: ...
def is_duration(
    data: Data, format: str, unit: _Unit = "us", *, context: Context | None = None
) -> Column: ...
def from_durations(
    data: Data, format: str, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def url_encode(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def url_decode(
    data: Data, *, on_error: _OnError = "raise", context: Context | None = None
) -> Column: ...
def format_list_column(
    data: Data,
    null_as: str | None = "null",
    separators: Iterable[str] | None = (",", "[", "]"),
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
