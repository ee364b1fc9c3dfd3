from collections.abc import Iterable, Sequence
from typing import Any, Literal, Self, SupportsIndex, TypeAlias, TypeVar, overload

from steppe._aggregation import Aggregation, Function, Where
from steppe._protocols import Data, MemoryResource

__version__: str
_tokenizers: Any

# Whether another library's object is a table or a column is known only once it has been read, so
# the functions that keep their input's kind return Any for it.
_Rows = TypeVar("_Rows", Table, Column)
_Indices: TypeAlias = Data | Sequence[SupportsIndex | None]
_Mask: TypeAlias = Data | Sequence[bool | None]
_Bounds: TypeAlias = Literal["raise", "null", "unchecked"] | None
_Negative: TypeAlias = Literal["invalid", "wrap"] | None
_NullMask: TypeAlias = Literal["drop", "emit"] | None
_Aggregations: TypeAlias = Iterable[Aggregation | tuple[str | None, Function]]
_NullKeys: TypeAlias = Literal["keep", "drop"] | None
_Plan: TypeAlias = Literal["cached", "global", "partitioned_cached", "partitioned_global"] | None

class Counters:
    @property
    def launches(self) -> int: ...
    @property
    def waits(self) -> int: ...
    @property
    def copies(self) -> int: ...
    @property
    def live_bytes(self) -> int: ...
    @property
    def peak_bytes(self) -> int: ...

class Context:
    def __init__(
        self,
        device: str | None = None,
        *,
        stream: object = None,
        memory_resource: MemoryResource | None = None,
    ) -> None: ...
    @property
    def device(self) -> str: ...
    @property
    def stream(self) -> int: ...
    @property
    def counters(self) -> Counters: ...
    def reset_counters(self) -> None: ...
    def synchronize(self) -> None: ...
    def trim(self) -> None: ...

class _Common:
    def __len__(self) -> int: ...
    @property
    def device(self) -> str: ...
    def to_host(self) -> Self: ...
    def __arrow_c_schema__(self) -> object: ...
    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
    def __arrow_c_device_array__(
        self, requested_schema: object = None, **kwargs: Any
    ) -> tuple[object, object]: ...
    def __arrow_c_device_stream__(
        self, requested_schema: object = None, **kwargs: Any
    ) -> object: ...

class Table(_Common):
    def __init__(self, data: Data | dict[str, Any]) -> None: ...
    @property
    def names(self) -> list[str]: ...
    @overload
    def __getitem__(self, column: str | SupportsIndex, /) -> Column: ...
    @overload
    def __getitem__(self, rows: slice, /) -> Table: ...

class Column(_Common):
    def __init__(self, data: Data) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...
    @property
    def null_count(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> Column: ...
    def __arrow_array__(self, type: object = None) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...

class Aggregator:
    def __init__(
        self,
        keys: str | Sequence[str],
        aggregations: _Aggregations = (),
        *,
        where: Where = None,
        null_keys: _NullKeys = "keep",
        ordered: bool | None = False,
        deterministic: bool | None = False,
        cardinality: int | None = None,
        first_row: int | None = None,
        plan: _Plan = None,
        context: Context | None = None,
    ) -> None: ...
    def add(self, batch: Data) -> None: ...
    def merge(self, state: Data) -> None: ...
    def state(self) -> Table: ...
    def result(self) -> Table: ...

def devices() -> list[str]: ...
@overload
def to_device(
    data: _Rows, device: str | None = None, *, context: Context | None = None
) -> _Rows: ...
@overload
def to_device(data: Data, device: str | None = None, *, context: Context | None = None) -> Any: ...
@overload
def to_host(data: _Rows, *, context: Context | None = None) -> _Rows: ...
@overload
def to_host(data: Data, *, context: Context | None = None) -> Any: ...
@overload
def gather(
    data: _Rows,
    indices: _Indices,
    *,
    bounds: _Bounds = "raise",
    negative: _Negative = "invalid",
    widen: bool | None = True,
    context: Context | None = None,
) -> _Rows: ...
@overload
def gather(
    data: Data,
    indices: _Indices,
    *,
    bounds: _Bounds = "raise",
    negative: _Negative = "invalid",
    widen: bool | None = True,
    context: Context | None = None,
) -> Any: ...
@overload
def filter(
    data: _Rows, mask: _Mask, *, null_mask: _NullMask = "drop", context: Context | None = None
) -> _Rows: ...
@overload
def filter(
    data: Data, mask: _Mask, *, null_mask: _NullMask = "drop", context: Context | None = None
) -> Any: ...
def filter_indices(mask: _Mask, *, context: Context | None = None) -> Column: ...
@overload
def concatenate(
    pieces: Iterable[_Rows], *, widen: bool | None = True, context: Context | None = None
) -> _Rows: ...
@overload
def concatenate(
    pieces: Iterable[Data], *, widen: bool | None = True, context: Context | None = None
) -> Any: ...
def group_by(
    table: Data,
    keys: str | Sequence[str],
    aggregations: _Aggregations = (),
    *,
    where: Where = None,
    null_keys: _NullKeys = "keep",
    ordered: bool | None = False,
    deterministic: bool | None = False,
    cardinality: int | None = None,
    first_row: int | None = None,
    plan: _Plan = None,
    context: Context | None = None,
) -> Table: ...
def group_by_partial(
    table: Data,
    keys: str | Sequence[str],
    aggregations: _Aggregations = (),
    *,
    where: Where = None,
    null_keys: _NullKeys = "keep",
    ordered: bool | None = False,
    deterministic: bool | None = False,
    cardinality: int | None = None,
    first_row: int | None = None,
    plan: _Plan = None,
    context: Context | None = None,
) -> Table: ...
def group_by_merge(
    state: Data,
    *,
    ordered: bool | None = False,
    cardinality: int | None = None,
    plan: _Plan = None,
    context: Context | None = None,
) -> Table: ...
def group_by_final(
    state: Data,
    *,
    ordered: bool | None = False,
    cardinality: int | None = None,
    plan: _Plan = None,
    context: Context | None = None,
) -> Table: ...
def approx_count_distinct(data: Data, *, context: Context | None = None) -> int: ...
def tdigest(
    values: Data, max_centroids: int | None = 1000, *, context: Context | None = None
) -> Column: ...
def merge_tdigest(
    digests: Data, max_centroids: int | None = 1000, *, context: Context | None = None
) -> Column: ...
def percentile_approx(
    digests: Data, percentiles: Sequence[float], *, context: Context | None = None
) -> Column: ...
