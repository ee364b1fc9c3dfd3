"""The long form of an aggregation, which python/src/group_by.cpp reads by attribute."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from steppe._protocols import Data

Function: TypeAlias = Literal[
    "count",
    "count_all",
    "count_distinct",
    "sum",
    "mean",
    "min",
    "max",
    "arg_min",
    "arg_max",
    "variance",
    "stddev",
    "first",
    "last",
    "any",
    "all",
    "tdigest",
    "merge_tdigest",
    "percentile_approx",
]
Where: TypeAlias = str | Data | Sequence[bool | None] | None


@dataclass(frozen=True)
class Aggregation:
    """One column of the result of `group_by`. A pair `(column, function)` is short for it.

    Nulls are skipped, and a group with no values gives null, except that counts give 0.

    >>> steppe.Aggregation("price", "sum", name="refunds", where="is_returned")
    """

    column: str | None
    """What to aggregate. "count_all" needs none."""
    function: Function
    _: KW_ONLY
    name: str | None = None
    """Default: "price_sum" for the sum of "price", and "count_all" with no column."""
    where: Where = None
    """A mask, or the name of one. As with SQL's FILTER, a group whose rows all fail it remains."""
    ddof: int | None = 1
    """The variance divides by the count less this, and is null if that leaves nothing."""
    skip_nulls: bool | None = True
    """If false, "first" and "last" take their row even when it holds a null."""
    overflow: Literal["raise", "null", "wrap"] | None = "raise"
    """What a sum or a decimal mean does if its exact value does not fit its type."""
    max_centroids: int | None = 1000
    """The size of the digests of "tdigest", "merge_tdigest" and "percentile_approx"."""
    percentiles: Sequence[float] | None = None
    """What "percentile_approx" reads: at least one, each from 0 to 1."""
