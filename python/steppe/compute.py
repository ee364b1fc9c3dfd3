"""The element-wise operators that a filter or an aggregation needs.

Either side may be a Python value, which stands for all rows. A `steppe.Column` has the same
functions as operators: `== != < <= > >=`, `& | ~` and `+ - * /`.

>>> table = steppe.to_device(pyarrow.table({"n": [1, 2, 3]}))
>>> steppe.filter(table, (table["n"] * 2 > 3) & (table["n"] != 3))
"""

from steppe._core._compute import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
