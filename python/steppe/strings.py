"""Functions of UTF-8 text, whose time follows the bytes and not the length of a row.

Each takes a column of string, large_string or string_view, or a dictionary of them, from Steppe or
any Arrow producer, and runs where that column is. Results follow Python's `str` methods on Unicode
15.0: positions and widths count code points. A null in any per-row argument gives a null row.

A result that outgrows 32-bit offsets takes the large type, or raises OverflowError with
`widen=False`. `whitespace="ascii"` means every code point up to U+0020, in place of `str.isspace`.

>>> pyarrow.array(steppe.strings.to_upper(pyarrow.array(["maß", None])))  # ["MASS", null]
"""

from steppe._core._strings import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
