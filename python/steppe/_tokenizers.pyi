from collections.abc import Iterable
from typing import Literal, SupportsIndex, overload

from steppe._core import Column, Context, Table
from steppe._models import AddedToken as AddedToken
from steppe._models import BpeTokenizer as BpeTokenizer
from steppe._models import Merges as Merges
from steppe._models import Vocabulary as Vocabulary
from steppe._protocols import Data

def normalize_characters(
    data: Data,
    lower: bool,
    special_tokens: Iterable[str] | Data | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
@overload
def subword_tokenize(
    data: Data,
    vocabulary: Vocabulary | Iterable[str],
    lower: bool | None = None,
    max_length: None = None,
    stride: SupportsIndex | None = 0,
    *,
    truncate: bool | None = False,
    pad_id: SupportsIndex | None = None,
    normalize: bool | None = True,
    allow_special: bool | None = True,
    add_special_tokens: bool | None = False,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
@overload
def subword_tokenize(
    data: Data,
    vocabulary: Vocabulary | Iterable[str],
    lower: bool | None = None,
    max_length: SupportsIndex = ...,
    stride: SupportsIndex | None = 0,
    *,
    truncate: bool | None = False,
    pad_id: SupportsIndex | None = None,
    normalize: bool | None = True,
    allow_special: bool | None = True,
    add_special_tokens: bool | None = False,
    widen: bool | None = True,
    context: Context | None = None,
) -> Table: ...
def byte_pair_encoding(
    data: Data,
    merges: Merges | Iterable[str | tuple[str, str]],
    sep: str | None = " ",
    *,
    whitespace: Literal["unicode", "ascii"] | None = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
@overload
def bpe_encode(
    data: Data,
    tokenizer: BpeTokenizer,
    max_length: None = None,
    stride: SupportsIndex | None = 0,
    *,
    truncate: bool | None = False,
    pad_id: SupportsIndex | None = None,
    allow_special: bool | None = False,
    add_special_tokens: bool | None = False,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
@overload
def bpe_encode(
    data: Data,
    tokenizer: BpeTokenizer,
    max_length: SupportsIndex = ...,
    stride: SupportsIndex | None = 0,
    *,
    truncate: bool | None = False,
    pad_id: SupportsIndex | None = None,
    allow_special: bool | None = False,
    add_special_tokens: bool | None = False,
    widen: bool | None = True,
    context: Context | None = None,
) -> Table: ...
