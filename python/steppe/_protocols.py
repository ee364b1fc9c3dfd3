"""What Steppe asks of other libraries' objects."""

from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any, Protocol, TypeAlias


class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> object: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class _ArrowDeviceArray(Protocol):
    def __arrow_c_device_array__(self) -> object: ...


class _ArrowDeviceStream(Protocol):
    def __arrow_c_device_stream__(self) -> object: ...


class _Tensor(Protocol):
    def __dlpack__(self, *, stream: Any = None) -> object: ...


Data: TypeAlias = _ArrowArray | _ArrowStream | _ArrowDeviceArray | _ArrowDeviceStream | _Tensor
"""A table or a column of any library that speaks the Arrow PyCapsule interface or DLPack."""

Value: TypeAlias = Data | float | Decimal | str | bytes | date | time | timedelta | None
"""A column, or one value for all rows."""


class MemoryResource(Protocol):
    """A stream-ordered allocator, for results and scratch alike. Any thread may call it.

    If it also has a method `trim()`, `Context.trim` calls that.
    """

    def allocate(self, size: int, stream: int, /) -> int | None:
        """The address of `size` bytes, aligned to 16, that work on `stream` may use.

        To refuse, return None or raise MemoryError.
        """

    def deallocate(self, address: int, size: int, stream: int, /) -> None:
        """Takes memory back. Work already on `stream` may still be using it."""
