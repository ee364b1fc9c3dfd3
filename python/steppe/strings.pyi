from collections.abc import Iterable, Mapping
from typing import Literal, SupportsIndex, TypeAlias, TypeVar, final

from steppe._core import Column, Context, Table
from steppe._protocols import Data

_Text: TypeAlias = str | Data
_Texts: TypeAlias = Iterable[str] | Data
_Integer: TypeAlias = SupportsIndex | Data
_Character: TypeAlias = str | int
_Key = TypeVar("_Key", bound=_Character)
_Type: TypeAlias = Literal["decimal", "digit", "numeric", "alpha", "space", "upper", "lower"]
_Types: TypeAlias = _Type | Iterable[_Type]
_Nulls: TypeAlias = Literal["propagate", "skip", "replace"] | None
_Side: TypeAlias = Literal["left", "right", "both"] | None
_Whitespace: TypeAlias = Literal["unicode", "ascii"] | None

def to_lower(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def to_upper(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def swapcase(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def capitalize(
    data: Data,
    delimiters: str | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def title(data: Data, *, widen: bool | None = True, context: Context | None = None) -> Column: ...
def is_title(data: Data, *, context: Context | None = None) -> Column: ...
def all_characters_of_type(
    data: Data, types: _Types, verify: _Types | None = None, *, context: Context | None = None
) -> Column: ...
def filter_characters_of_type(
    data: Data,
    *,
    remove: _Types | None = None,
    keep: _Types | None = None,
    replacement: str | None = "",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def count_characters(data: Data, *, context: Context | None = None) -> Column: ...
def count_bytes(data: Data, *, context: Context | None = None) -> Column: ...
def find(
    data: Data,
    target: _Text,
    start: SupportsIndex | None = 0,
    stop: SupportsIndex | None = None,
    *,
    context: Context | None = None,
) -> Column: ...
def rfind(
    data: Data,
    target: _Text,
    start: SupportsIndex | None = 0,
    stop: SupportsIndex | None = None,
    *,
    context: Context | None = None,
) -> Column: ...
def contains(data: Data, target: _Text, *, context: Context | None = None) -> Column: ...
def starts_with(data: Data, target: _Text, *, context: Context | None = None) -> Column: ...
def ends_with(data: Data, target: _Text, *, context: Context | None = None) -> Column: ...
def find_multiple(
    data: Data, targets: _Texts, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def like(
    data: Data, pattern: _Text, escape: str | None = None, *, context: Context | None = None
) -> Column: ...
def join_strings(
    data: Data,
    sep: str | None = "",
    null_as: str | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def concatenate(
    columns: Iterable[Data] | Data,
    sep: _Text | None = "",
    nulls: _Nulls = "propagate",
    null_as: str | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def join_list_elements(
    data: Data,
    sep: _Text | None = "",
    nulls: _Nulls = "propagate",
    null_as: str | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def repeat_string(text: str, n: SupportsIndex) -> str: ...
def repeat_strings(
    data: Data, n: _Integer, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def slice_strings(
    data: Data,
    start: _Integer | None = None,
    stop: _Integer | None = None,
    step: SupportsIndex | None = 1,
    *,
    context: Context | None = None,
) -> Column: ...
def partition(data: Data, sep: str, *, context: Context | None = None) -> Table: ...
def rpartition(data: Data, sep: str, *, context: Context | None = None) -> Table: ...
def split_record(
    data: Data,
    sep: str | None = None,
    maxsplit: SupportsIndex | None = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def rsplit_record(
    data: Data,
    sep: str | None = None,
    maxsplit: SupportsIndex | None = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def split(
    data: Data,
    sep: str | None = None,
    maxsplit: SupportsIndex | None = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Table: ...
def rsplit(
    data: Data,
    sep: str | None = None,
    maxsplit: SupportsIndex | None = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Table: ...
def pad(
    data: Data,
    width: SupportsIndex,
    side: _Side = "right",
    fill: str | None = " ",
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def zfill(
    data: Data, width: _Integer, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def reverse(data: Data, *, context: Context | None = None) -> Column: ...
def strip(
    data: Data,
    side: _Side = "both",
    chars: str | None = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def translate(
    data: Data,
    mapping: Mapping[_Key, _Character | None],
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def filter_characters(
    data: Data,
    ranges: Iterable[tuple[_Character, _Character]],
    keep: bool | None = True,
    replacement: str | None = "",
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def wrap(
    data: Data,
    width: SupportsIndex,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def replace(
    data: Data,
    target: _Text,
    replacement: _Text,
    max_count: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def replace_multiple(
    data: Data,
    targets: _Texts,
    replacements: _Texts,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def replace_slice(
    data: Data,
    replacement: str,
    start: SupportsIndex | None = 0,
    stop: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def is_valid_utf8(data: Data, *, context: Context | None = None) -> Column: ...
def repair_utf8(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...

@final
class Regex:
    def __init__(
        self,
        pattern: str,
        *,
        ignore_case: bool = False,
        multiline: bool = False,
        dot_all: bool = False,
        ascii: bool = False,
        dollar_newline: bool = False,
    ) -> None: ...
    @property
    def pattern(self) -> str: ...
    @property
    def group_names(self) -> list[str]: ...
    @property
    def ignore_case(self) -> bool: ...
    @property
    def multiline(self) -> bool: ...
    @property
    def dot_all(self) -> bool: ...
    @property
    def ascii(self) -> bool: ...
    @property
    def dollar_newline(self) -> bool: ...

_Pattern: TypeAlias = str | Regex

def contains_re(data: Data, pattern: _Pattern, *, context: Context | None = None) -> Column: ...
def matches_re(data: Data, pattern: _Pattern, *, context: Context | None = None) -> Column: ...
def contains_any(data: Data, literals: _Texts, *, context: Context | None = None) -> Column: ...
def count_re(data: Data, pattern: _Pattern, *, context: Context | None = None) -> Column: ...
def find_all(
    data: Data, pattern: _Pattern, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def extract(data: Data, pattern: _Pattern, *, context: Context | None = None) -> Table: ...
def replace_re(
    data: Data,
    pattern: _Pattern,
    replacement: str,
    max_count: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def replace_with_backrefs(
    data: Data,
    pattern: _Pattern,
    template: str,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def split_record_re(
    data: Data,
    pattern: _Pattern,
    maxsplit: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def split_re(
    data: Data,
    pattern: _Pattern,
    maxsplit: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Table: ...
