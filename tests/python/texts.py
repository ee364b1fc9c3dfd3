"""Seeded random text, and every way that Arrow can lay it out.

rows = random_rows(random.Random(seed), UNICODE, 6000)
column = lay_out(rows, "sliced_string", device)
"""

import itertools

import numpy as np
import pyarrow as pa

import steppe

WHITESPACE = [chr(code) for code in range(0x3001) if chr(code).isspace()]

# An alphabet is a list of pieces. These hold nothing that changed after Unicode 14, so that every
# supported Python is an oracle for them.
ASCII = [*"aaabbeoxAABZ019+-,,.'%_!\0\x1f\x7f\t\n", " ", " ", " ", "  ", "ab", ", ", "the "]
UNICODE = [
    *ASCII,
    *ASCII,
    *"éÉñöжЖяΣΣσς·²½٣€中文Ⅷⅷ😀𐐀𐐩𝟘\U0010ffff\ufffd",
    *"ßﬁﬃǰİıŉǅǆǄᾳᾼᾀΐſȺⱥɐⱯẞ\u212aªʰ",  # casings that change the length, or are no plain pair
    *"\u0301\u0345\xad\u200d\U000e0100",  # case-ignorable
    *WHITESPACE,
]
GREEK = [*"ΣΣΣΣοΟςʰ .'1\u0301\u0345\xad\U000e0100", "\u0301" * 9, "'" * 40]
WIDE = [*"жЖяё中文€😀😀𐐀𐐩 \u3000", "ab"]
# Needles overlap themselves and one another in these.
BINARY = [*"aaaab", "ab", "aaaaaaaa", "abababab"]
PERIODIC = [*"ééé ", "é😀", "é😀é😀é"]


def random_text(rng, alphabet, size):
    """About `size` bytes."""
    mean = len("".join(alphabet).encode()) / len(alphabet)
    return "".join(rng.choices(alphabet, k=round(size / mean)))


def random_rows(rng, alphabet, size):
    """About `size` bytes: short rows, two long ones, a run of empty ones, and some nulls."""
    rows, left = [], size // 2
    while left > 0:
        length = rng.choice([0, 1, 2, 3, 5, 8, 15, 16, 17, 31, 33, 64, 130])
        rows.append(None if rng.random() < 0.1 else random_text(rng, alphabet, length))
        left -= length
    long_rows = [[random_text(rng, alphabet, size // share)] for share in (3, 6)]
    for stretch in [*long_rows, [""] * (size // 20)]:
        place = rng.randrange(len(rows) + 1)
        rows[place:place] = stretch
    return rows


# What nulls, and rows outside a slice, hide: bad UTF-8, and things that tests look for.
GARBAGE = [b"", b"\xf0", b"\x80a, b\xce\xa3", b" Ab\xff\xe2\x82", b"aaaa" * 90]


def _bytes(rows):
    hidden = itertools.cycle(GARBAGE)
    return [
        next(hidden) if row is None else row.encode() if isinstance(row, str) else row
        for row in rows
    ]


def _validity(rows):
    return pa.array([row is not None for row in rows]).buffers()[1] if None in rows else None


def _with_offsets(rows, type_, skipped=0):
    """The bytes start `skipped` into their allocation, and end with it."""
    values = _bytes(rows)
    is_large = type_ in (pa.large_string(), pa.large_binary())
    offsets = np.cumsum([0, *map(len, values)], dtype=np.int64 if is_large else np.int32)
    data = np.frombuffer(b"\xe2" * skipped + b"".join(values), np.uint8).copy()[skipped:]
    buffers = [_validity(rows), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(type_, len(rows), buffers)


def _with_views(rows, type_):
    """The rows lie in the reverse of their order, and the views of nulls point nowhere."""
    _, views, *data = pa.array(_bytes(rows)[::-1], pa.binary_view()).buffers()
    views = np.frombuffer(views or b"", np.int32)[: 4 * len(rows)].reshape(-1, 4)[::-1].copy()
    views[[row is None for row in rows]] = 0x7777_7777
    return pa.Array.from_buffers(type_, len(rows), [_validity(rows), pa.py_buffer(views), *data])


def _encoded(rows, index_type, make_values):
    """Nulls are in the indices and in the values by turns, and one value goes unused."""
    values = list(dict.fromkeys(["unused", None, *reversed(rows)]))
    position = {value: i for i, value in enumerate(values)}
    indices = [None if row is None and i % 2 else position[row] for i, row in enumerate(rows)]
    return pa.DictionaryArray.from_arrays(pa.array(indices, index_type), make_values(values))


_MAKERS = {
    "string": lambda rows: _with_offsets(rows, pa.string()),
    "large_string": lambda rows: _with_offsets(rows, pa.large_string()),
    "unaligned": lambda rows: _with_offsets(rows, pa.string(), skipped=3),
    "string_view": lambda rows: _with_views(rows, pa.string_view()),
    "dictionary": lambda rows: _encoded(rows, pa.int32(), _MAKERS["string"]),
    "dictionary_of_views": lambda rows: _encoded(rows, pa.uint16(), _MAKERS["string_view"]),
    "binary": lambda rows: _with_offsets(rows, pa.binary()),
    "large_binary": lambda rows: _with_offsets(rows, pa.large_binary()),
    "binary_view": lambda rows: _with_views(rows, pa.binary_view()),
}

LAYOUTS = [
    *("string", "large_string", "unaligned", "string_view", "dictionary", "dictionary_of_views"),
    *("sliced_string", "sliced_large_string", "sliced_string_view", "sliced_dictionary"),
]
BINARY_LAYOUTS = ["binary", "large_binary", "binary_view", "sliced_binary"]


def lay_out(rows, layout, device):
    """A Steppe column of `rows`, each of which is a str, None, or bytes that need not be UTF-8."""
    if layout in _MAKERS:
        return steppe.to_device(_MAKERS[layout](rows), device)
    # It is sliced on the device, since a move would trim it.
    before, after = [None, "aΣ", "", "é a, "] * 3 + ["Aa"], ["a b", None]
    whole = lay_out([*before, *rows, *after], layout.removeprefix("sliced_"), device)
    return whole[len(before) : len(before) + len(rows)]
