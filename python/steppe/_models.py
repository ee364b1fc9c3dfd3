"""The models that the tokenisers of steppe.text take."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Literal, Self, TypeAlias

from steppe import _tokenizer_files as files
from steppe._core import _tokenizers
from steppe._tokenizer_files import AddedToken, FileName

__all__ = ["AddedToken", "BpeTokenizer", "Merges", "Vocabulary"]

Split: TypeAlias = Literal["gpt2", "cl100k", "llama3"]


@contextmanager
def _blaming(path: FileName) -> Iterator[None]:
    """Names the file in the errors that its content causes."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{path}: a part is missing or of the wrong type: {error}") from error


def _special(ids: Mapping[str, int] | None) -> list[AddedToken]:
    return [AddedToken(text, number) for text, number in (ids or {}).items()]


@dataclass(frozen=True, repr=False)
class _Model:
    """Immutable, and for any thread and any device. It is pickled as its arguments."""

    def _set(self, **values: Any) -> None:
        vars(self).update(values)

    def _listed(self, items: Any, gap: Any = None) -> tuple[Any, ...]:
        if isinstance(items, str | bytes) or not isinstance(items, Iterable):
            raise TypeError(
                f"{type(self).__name__}: takes a list, not {type(items).__name__}; "
                "its from_ methods read files"
            )
        if isinstance(items, Mapping) and gap is not None:
            return tuple(files.by_id(items, gap))
        return tuple(items.to_pylist() if hasattr(items, "to_pylist") else items)

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, **state)

    def __repr__(self) -> str:
        name = fields(self)[0].name
        return f"<{type(self).__name__} of {len(getattr(self, name))} {name}>"


@dataclass(frozen=True, repr=False)
class Vocabulary(_Model):
    """A WordPiece model: a list of tokens whose positions are their ids, or a mapping to the ids.

    `clean`, `isolate_chinese`, `lower` and `strip_accents` are the steps of BERT's normaliser, and
    the last is by default as `lower`. A word of over `max_word_length` characters is `unknown`.
    `before` and `after` are the ids that `add_special_tokens` adds. They, `added_tokens` and
    `pad_id` are by default those of BERT's five special tokens that the vocabulary has.
    """

    tokens: Sequence[str] | Mapping[str, int]
    _: KW_ONLY
    lower: bool = True
    strip_accents: bool | None = None
    clean: bool = True
    isolate_chinese: bool = True
    unknown: str = "[UNK]"
    prefix: str = "##"
    max_word_length: int = 100
    added_tokens: Sequence[AddedToken] | None = None
    before: Sequence[int] | None = None
    after: Sequence[int] | None = None
    pad_id: int | None = None

    def __post_init__(self) -> None:
        tokens = self._listed(self.tokens, "")
        names = "[PAD]", self.unknown, "[CLS]", "[SEP]", "[MASK]"
        ids = {token: number for number, token in enumerate(tokens) if token in names}
        defaults: dict[str, Sequence[Any]] = {
            "added_tokens": _special(ids),
            "before": [ids["[CLS]"]] if "[CLS]" in ids else [],
            "after": [ids["[SEP]"]] if "[SEP]" in ids else [],
        }
        for name, default in defaults.items():
            given = getattr(self, name)
            self._set(**{name: tuple(default if given is None else given)})
        self._set(tokens=tokens, pad_id=ids.get("[PAD]", 0) if self.pad_id is None else self.pad_id)
        words = self.unknown, self.prefix, self.max_word_length
        steps = self.clean, self.isolate_chinese, self.lower, self.strip_accents
        self._set(_model=_tokenizers.Vocabulary(tokens, *words, *steps, self))

    @classmethod
    def from_file(cls, path: FileName, *, lower: bool = True, **options: Any) -> Self:
        """Reads a vocab.txt. It does not say whether its model is cased, so `lower` must."""
        with _blaming(path):
            tokens = files.read_vocabulary(path)
        return cls(tokens, lower=lower, **options)

    @classmethod
    def from_tokenizer_json(cls, path: FileName, *, ignore_lengths: bool = False) -> Self:
        """Raises ValueError, naming the step, if the file needs one that Steppe lacks.

        So it does for the file's own truncation or padding, without `ignore_lengths`.
        """
        with _blaming(path):
            return cls(**files.TokenizerJson(path, ignore_lengths).word_piece())


@dataclass(frozen=True, repr=False)
class Merges(_Model):
    """Merges of characters for `byte_pair_encoding`, the best first: "a b", or ("a", "b")."""

    pairs: Sequence[str | tuple[str, str]]

    def __post_init__(self) -> None:
        self._set(pairs=tuple(map(files.pair_of, self._listed(self.pairs))))
        self._set(_model=_tokenizers.Merges(self.pairs))

    @classmethod
    def from_file(cls, path: FileName) -> Self:
        """Reads a merges.txt."""
        with _blaming(path):
            return cls(files.read_merges(path))


@dataclass(frozen=True, repr=False)
class BpeTokenizer(_Model):
    """A byte-level BPE model: a list of bytes whose positions are their ids, or a mapping to them.

    `merges` are pairs of bytes, the best first. Without them the ids are ranks, as in tiktoken.
    With `ignore_merges`, a piece that is a token is taken whole even if no merges lead to it.
    `before` and `after` are the ids that `add_special_tokens` adds.
    """

    tokens: Sequence[bytes] | Mapping[bytes, int]
    merges: Sequence[tuple[bytes, bytes]] | None = None
    _: KW_ONLY
    split: Split
    ignore_merges: bool = False
    added_tokens: Sequence[AddedToken] = ()
    before: Sequence[int] = ()
    after: Sequence[int] = ()
    pad_id: int = 0

    def __post_init__(self) -> None:
        self._set(tokens=self._listed(self.tokens, b""))
        for name in ("merges", "added_tokens", "before", "after"):
            if (given := getattr(self, name)) is not None:
                self._set(**{name: self._listed(given)})
        model = self.tokens, self.merges, self.split, self.ignore_merges
        self._set(_model=_tokenizers.BpeTokenizer(*model, self))

    @classmethod
    def from_files(
        cls,
        vocabulary: FileName,
        merges: FileName,
        *,
        split: Split = "gpt2",
        special_tokens: Mapping[str, int] | None = None,
    ) -> Self:
        """Reads a vocab.json and a merges.txt."""
        with _blaming(merges):
            pairs = files.read_merges(merges)
        with _blaming(vocabulary):
            model = files.byte_level(files.read_json(vocabulary), pairs)
        return cls(**model, split=split, added_tokens=_special(special_tokens))

    @classmethod
    def from_tiktoken(
        cls, path: FileName, *, split: Split, special_tokens: Mapping[str, int] | None = None
    ) -> Self:
        """Reads a file of ranks, which says neither how to split nor what is special."""
        with _blaming(path):
            tokens = files.read_ranks(path)
        return cls(tokens, split=split, added_tokens=_special(special_tokens))

    @classmethod
    def from_tokenizer_json(cls, path: FileName, *, ignore_lengths: bool = False) -> Self:
        """As `Vocabulary.from_tokenizer_json`."""
        with _blaming(path):
            return cls(**files.TokenizerJson(path, ignore_lengths).byte_pairs())
