from collections.abc import Iterable
from typing import Literal, SupportsIndex, TypeAlias

from steppe._core import Column, Context, Table
from steppe._protocols import Data
from steppe._tokenizers import *  # noqa: F403

_Texts: TypeAlias = Iterable[str] | Data
_Delimiters: TypeAlias = _Texts | None
_Integers: TypeAlias = Iterable[SupportsIndex]
_Whitespace: TypeAlias = Literal["unicode", "ascii"] | None

def tokenize(
    data: Data,
    delimiters: _Delimiters = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def count_tokens(
    data: Data,
    delimiters: _Delimiters = None,
    *,
    whitespace: _Whitespace = "unicode",
    context: Context | None = None,
) -> Column: ...
def character_tokenize(
    data: Data, *, widen: bool | None = True, context: Context | None = None
) -> Column: ...
def detokenize(
    data: Data,
    row_indices: Data,
    sep: str | None = " ",
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def replace_tokens(
    data: Data,
    targets: _Texts,
    replacements: _Texts,
    delimiters: _Delimiters = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def filter_tokens(
    data: Data,
    min_length: SupportsIndex,
    replacement: str | None = "",
    delimiters: _Delimiters = None,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def normalize_spaces(
    data: Data,
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def generate_ngrams(
    data: Data,
    n: SupportsIndex | None = 2,
    sep: str | None = "_",
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def generate_character_ngrams(
    data: Data,
    n: SupportsIndex | None = 2,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def ngrams_tokenize(
    data: Data,
    n: SupportsIndex | None = 2,
    delimiters: _Delimiters = None,
    sep: str | None = "_",
    *,
    whitespace: _Whitespace = "unicode",
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def is_letter(
    data: Data,
    kind: Literal["vowel", "consonant"],
    index: SupportsIndex | Data,
    *,
    context: Context | None = None,
) -> Column: ...
def porter_stemmer_measure(data: Data, *, context: Context | None = None) -> Column: ...
def edit_distance(
    data: Data,
    targets: str | Data,
    limit: SupportsIndex | None = None,
    *,
    context: Context | None = None,
) -> Column: ...
def edit_distance_matrix(
    data: Data,
    limit: SupportsIndex | None = None,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def minhash(
    data: Data,
    hash_seed: SupportsIndex,
    a: _Integers,
    b: _Integers,
    width: SupportsIndex,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def minhash64(
    data: Data,
    hash_seed: SupportsIndex,
    a: _Integers,
    b: _Integers,
    width: SupportsIndex,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def minhash_ngrams(
    data: Data,
    n: SupportsIndex,
    hash_seed: SupportsIndex,
    a: _Integers,
    b: _Integers,
    *,
    widen: bool | None = True,
    context: Context | None = None,
) -> Column: ...
def lsh_bands(data: Data, bands: SupportsIndex, *, context: Context | None = None) -> Table: ...
