"""Conversions between text and numbers, times and addresses, which are exact and checked.

A parser raises ValueError for the first row that it cannot read, or with `on_error="null"` gives a
null there. It accepts no spaces around a value and no underscores in it. Each `is_*` is true
exactly where its parser would succeed. A null row stays null.

>>> pyarrow.array(steppe.convert.to_floats(pyarrow.array(["1e3", "?"]), on_error="null"))
"""

from steppe._core._convert import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
