"""Edit distance against rapidfuzz, and MinHash against mmh3."""

import itertools
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import steppe
import text_oracle as oracle
import texts
from steppe import text
from text_oracle import HAS_SMALL_TILES, SIZE, each, rows_of
from texts import lay_out, random_rows

# On both sides of a word, a strip, a lane's columns and a square, on every back end.
LENGTHS = [0, 1, 31, 63, 64, 65, 128, 129, 257, 513, 800]
LENGTHS += [] if HAS_SMALL_TILES else [4096, 4097, 7000]
# These differ only in one bit or one byte of their code.
ALIKE = ["ab", "a\0", "aéèÃ©", "ж6\u0c36\u4436\U00010436\U00100436", "\u0100\u1000\U00010000\0"]


def edited(rng, row, alphabet, count):
    characters = list(row)
    for _ in range(count):
        at = rng.randrange(len(characters) + 1)
        characters[at : at + rng.randrange(2)] = rng.choices(alphabet, k=rng.randrange(2))
    return "".join(characters)


def assert_distances(rows, targets, limit, device, layout="sliced_string"):
    result = text.edit_distance(
        lay_out(rows, "string", device), lay_out(targets, layout, device), limit
    )
    assert rows_of(result) == [
        None if row is None else oracle.edit_distance(row, target, limit)
        for row, target in zip(rows, targets, strict=True)
    ]


@pytest.mark.parametrize("layout", ["unaligned", "sliced_large_string", "dictionary_of_views"])
def test_distances_count_code_points(layout, device):
    assert_distances(
        ["naïve", "😀", None, "ab", ""], ["naive", "", "a", "ba", None], None, device, layout
    )


def test_distances_of_all_short_words(device):
    words = ["".join(word) for n in range(4) for word in itertools.product("éè©", repeat=n)]
    assert_distances(*zip(*itertools.product(words, words), strict=True), None, device)


@pytest.mark.parametrize("alphabet", ALIKE, ids=ascii)
def test_distances_of_unrelated_rows(alphabet, rng, device):
    rows, targets = (
        ["".join(rng.choices(alphabet, k=length)) for length in lengths]
        for lengths in (LENGTHS * 2, LENGTHS + rng.sample(LENGTHS, len(LENGTHS)))
    )
    assert_distances(rows, targets, None, device)


@pytest.mark.parametrize("limit", [None, 0, 1, 7, 32, 33, 63, 64, 160, 161, 192, 300, 4096, 4097])
def test_distances_near_the_limit(limit, rng, device):
    alphabet = "abcdéж"
    rows, targets = [], []
    for length in LENGTHS:
        row = "".join(rng.choices(alphabet, k=length))
        # The best path of a shifted row runs along the edge of the band.
        shift = min((limit or 0) // 2, length)
        others = [row[shift:] + "x" * shift, "x" * (limit or 0) + row[1:] + "x", row]
        others += [edited(rng, row, alphabet, count) for count in (2, (limit or 50) * 3 // 2)]
        rows += [row] * len(others)
        targets += others
    assert_distances(rows, targets, limit, device)


@pytest.mark.parametrize("edits", [3, 30, 100, 600, 3000])
def test_long_rows_that_are_alike_need_no_limit(edits, rng, device):
    """Narrow bands are tried in turn, and only the first that holds the distance may give it."""
    row = "".join(rng.choices("abcdéж", k=1500 if HAS_SMALL_TILES else 70_000))
    others = [edited(rng, row, "xyé", edits), "x" * edits + row[:-edits]]
    assert_distances([row, row], others, None, device)


def test_distances_to_one_long_target(rng, device):
    rows = random_rows(rng, texts.WIDE, SIZE)
    target = texts.random_text(rng, texts.WIDE, 600)
    for limit in (None, 200):
        result = text.edit_distance(lay_out(rows, "dictionary", device), target, limit)
        assert rows_of(result) == each(oracle.edit_distance, rows, target, limit)


@pytest.mark.parametrize("limit", [None, 9])
@pytest.mark.parametrize("longest", [16, 64, 800])
def test_matrix(longest, limit, rng, device):
    lengths = [*range(17)] * 2 + [length for length in LENGTHS if length <= longest]
    rows = [None, None, *("".join(rng.choices("aé\0😀", k=length)) for length in lengths)]
    rng.shuffle(rows)
    expected = each(lambda row: [oracle.edit_distance(row, other, limit) for other in rows], rows)
    assert (
        rows_of(text.edit_distance_matrix(lay_out(rows, "sliced_string", device), limit))
        == expected
    )
    assert rows_of(text.edit_distance_matrix(lay_out([], "string", device), limit)) == []


def test_matrix_of_too_many_rows_is_refused():
    with pytest.raises(OverflowError, match="edit_distance_matrix"):
        text.edit_distance_matrix(pa.nulls(2**20 + 1, pa.string()))


def coefficients(rng, count, bits):
    return [[rng.getrandbits(bits) for _ in range(count)] for _ in "ab"]


@pytest.mark.parametrize(("count", "width"), [(1, 1), (33, 5), (65, 31), (128, 32), (260, 24)])
@pytest.mark.parametrize(("name", "bits"), [("minhash", 32), ("minhash64", 64)])
def test_signatures(name, bits, count, width, rng, device):
    rows = random_rows(rng, rng.choice([texts.ASCII, texts.UNICODE]), SIZE // 3)
    arguments = (rng.getrandbits(32), *coefficients(rng, count, bits), width)
    result = getattr(text, name)(lay_out(rows, "sliced_string", device), *arguments)
    assert rows_of(result) == each(getattr(oracle, name), rows, *arguments)


@pytest.mark.parametrize("n", [1, 3, 40])
@pytest.mark.parametrize("kind", [pa.list_(pa.string()), pa.large_list(pa.string_view())], ids=str)
def test_signatures_of_tokens(kind, n, rng, device):
    words = [None, "", "a", "ab", "the", "éé", "longer", "😀" * 9]
    rows = [rng.choices(words, k=size) for size in [0, 1, 1, 1, 2, 3, 4, 50, SIZE // 8] * 2]
    rows += [None, [None], [""], ["", ""]]
    column = steppe.to_device(pa.array([["x"], *rows], kind), device)[1:]
    arguments = (n, 5, *coefficients(rng, 5, 32))
    assert rows_of(text.minhash_ngrams(column, *arguments)) == each(
        oracle.minhash_ngrams, rows, *arguments
    )


def test_coefficients_may_be_arrays():
    rows = pa.array(["a few words"])
    expected = rows_of(text.minhash64(rows, 1, [2**63, 5], [7, 9], 3))
    a, b = np.array([2**63, 5], np.uint64), pa.array([7, 9])
    assert rows_of(text.minhash64(rows, np.int8(1), a, b, 3)) == expected


@pytest.mark.parametrize("bands", [1, 4, 12])
@pytest.mark.parametrize(
    "kind", [pa.list_(pa.uint32()), pa.large_list(pa.uint64()), pa.list_(pa.uint32(), 12)], ids=str
)
def test_bands(kind, bands, rng, device):
    rows = [None if i % 7 == 3 else coefficients(rng, 12, 32)[0] for i in range(40)]
    dtype = kind.value_type.to_pandas_dtype()
    expected = [
        {"row": i, "hash": oracle.hash64(band.tobytes(), number)}
        for i, row in enumerate(rows[1:])
        if row is not None
        for number, band in enumerate(np.array(row, dtype).reshape(bands, -1))
    ]
    result = text.lsh_bands(steppe.to_device(pa.array(rows, kind), device)[1:], bands)
    assert pa.table(steppe.to_host(result)).to_pylist() == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [1]], "one length"),
        ([[]], "empty"),
        ([[1, None]], "null"),
        ([[1] * 3], "3 values"),
    ],
)
def test_uneven_signatures_are_refused(rows, message, device):
    with pytest.raises(ValueError, match=f"lsh_bands: .*{message}"):
        text.lsh_bands(steppe.to_device(pa.array(rows, pa.list_(pa.uint32())), device), 2)


def test_stored_signatures_and_bands_of_version_1_still_match(device):
    """The file was made with mmh3 and NumPy, and must never change."""
    with pa.ipc.open_file(Path(__file__).with_name("minhash_v1.arrow")) as reader:
        stored = steppe.to_device(reader.read_all(), device)
    rows = stored["text"]
    arguments = (42, [1, 0x9E3779B1, 2**32 - 1, 0x85EBCA6B], [0, 12345, 7, 2**32 - 1])
    for name in ("minhash", "minhash64"):
        assert rows_of(getattr(text, name)(rows, *arguments, 4)) == rows_of(stored[name])
        bands = itertools.chain(*filter(None, rows_of(stored[f"{name}_bands"])))
        assert rows_of(text.lsh_bands(stored[name], 2)["hash"]) == [*bands]
    of_tokens = text.minhash_ngrams(text.tokenize(rows), 2, *arguments)
    assert rows_of(of_tokens) == rows_of(stored["minhash_ngrams"])
