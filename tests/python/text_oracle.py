"""The functions of steppe.text for one row, in plain Python or by another library."""

import functools
import re

import numpy as np
import pyarrow as pa
import pytest

import steppe

# Builds with the emulator shrink their tiles, so that a few kilobytes cross every seam.
HAS_SMALL_TILES = any(name.startswith("emulated") for name in steppe.devices())
SIZE = 1500 if HAS_SMALL_TILES else 60_000


def rows_of(column):
    array = pa.array(steppe.to_host(column))
    array.validate(full=True)
    return array.to_pylist()


def each(function, rows, *arguments):
    return [None if row is None else function(row, *arguments) for row in rows]


def _pieces(row, delimiters):
    """Tokens, which may be empty, and between each two a delimiter."""
    if delimiters is None:
        return re.split(r"(\s)", row)
    return re.split(f"({'|'.join(map(re.escape, delimiters))})", row) if delimiters else [row]


def _replace(row, delimiters, new):
    pieces = _pieces(row, delimiters)
    pieces[::2] = [token and new(token) for token in pieces[::2]]
    return "".join(pieces)


def tokenize(row, delimiters=None):
    return row.split() if delimiters is None else [*filter(None, _pieces(row, delimiters)[::2])]


def count_tokens(row, delimiters=None):
    return len(tokenize(row, delimiters))


character_tokenize = list


def replace_tokens(row, targets, replacements, delimiters=None):
    if isinstance(replacements, str):
        replacements = [replacements] * len(targets)
    table = dict(zip(targets[::-1], replacements[::-1], strict=True))
    return _replace(row, delimiters, lambda token: table.get(token, token))


def filter_tokens(row, min_length, replacement="", delimiters=None):
    return _replace(
        row, delimiters, lambda token: token if len(token) >= min_length else replacement
    )


def normalize_spaces(row):
    return " ".join(row.split())


def ngrams(items, n, sep):
    return [sep.join(items[i : i + n]) for i in range(len(items) - n + 1)]


def generate_character_ngrams(row, n):
    return ngrams(row, n, "")


def ngrams_tokenize(row, n, delimiters=None, sep="_"):
    return ngrams(tokenize(row, delimiters), n, sep)


@functools.cache
def _stemmer():
    return pytest.importorskip("nltk.stem.porter").PorterStemmer()


def is_letter(row, kind, index):
    if not -len(row) <= index < len(row):
        return False
    return _stemmer()._is_consonant(row, index % len(row)) == (kind == "consonant")


def porter_stemmer_measure(row):
    return _stemmer()._measure(row)


def edit_distance(row, target, limit=None):
    levenshtein = pytest.importorskip("rapidfuzz.distance").Levenshtein
    return None if target is None else levenshtein.distance(row, target, score_cutoff=limit)


def hash64(data, seed):
    return pytest.importorskip("mmh3").hash64(data, seed, signed=False)[0]


def _signature(items, n, sep, seed, a, b, dtype):
    if not items:
        return [0] * len(a)
    hash_ = hash64 if dtype is np.uint64 else pytest.importorskip("mmh3").mmh3_32_uintdigest
    windows = set(ngrams(items, min(n, len(items)), sep))
    hashes = np.array([max(hash_(window.encode(), seed), 1) for window in windows], dtype)
    values = hashes[:, None] * np.array(a, dtype) + np.array(b, dtype)
    return (values % (2**61 - 1) if dtype is np.uint64 else values).min(axis=0).tolist()


def minhash(row, seed, a, b, width):
    return _signature(row, width, "", seed, a, b, np.uint32)


def minhash64(row, seed, a, b, width):
    return _signature(row, width, "", seed, a, b, np.uint64)


def minhash_ngrams(tokens, n, seed, a, b):
    return _signature(
        [token for token in tokens if token is not None], n, " ", seed, a, b, np.uint32
    )
