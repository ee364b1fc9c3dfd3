"""The tokens, n-grams and letters of steppe.text, and what all its functions have in common."""

import itertools

import pyarrow as pa
import pytest

import steppe
import text_oracle as oracle
import texts
from steppe import text
from text_oracle import HAS_SMALL_TILES, SIZE, each, rows_of
from texts import LAYOUTS, lay_out, random_rows

ALPHABET = [*texts.UNICODE, *["  ", " a ", " é ", " the ", " yy", "y", "abababababab"] * 6]
TARGETS = ["the", "a", "é", "abababababab", "ab", "a", "ababababababa"]
REPLACEMENTS = ["", "an", "ж", "-", "a much longer text " * 3, "never", "😀😀"]

# One call of each function that works row by row, and then the forms that take other paths.
TYPICAL = [
    ("tokenize",),
    ("count_tokens",),
    ("character_tokenize",),
    ("replace_tokens", TARGETS, REPLACEMENTS),
    ("filter_tokens", 3),
    ("normalize_spaces",),
    ("generate_character_ngrams", 3),
    ("ngrams_tokenize", 2),
    ("is_letter", "vowel", -2),
    ("porter_stemmer_measure",),
    ("edit_distance", "the aéb"),
    ("minhash", 7, [3, 2**32 - 1], [0, 99], 4),
    ("minhash64", 7, [3, 2**64 - 1], [0, 99], 4),
]
VARIANTS = [
    *(("tokenize", by) for by in ["", "é,a", [], [", ", "aa", "ab", ",", "😀", "bababab"]]),
    ("count_tokens", ["ab", " "]),
    ("replace_tokens", TARGETS, "<word>", " ,"),
    ("replace_tokens", TARGETS, ""),
    ("replace_tokens", [], []),
    ("replace_tokens", [*map(str, range(300)), "a"], [*map(hex, range(301))], ["b", " "]),
    *(("filter_tokens", least, "?") for least in (0, 1, 2, 6)),
    ("filter_tokens", 12, "(short)", ","),
    ("filter_tokens", 80, "", "😀"),
    ("filter_tokens", 2**40),
    *(("generate_character_ngrams", n) for n in (1, 2, 40, 2**40)),
    *(("ngrams_tokenize", 3, None, sep) for sep in ("", "é", " <then> " * 5)),
    ("ngrams_tokenize", 1, ["ab", " "], "--"),
    ("ngrams_tokenize", 2, "", "--"),
    ("ngrams_tokenize", 12),
    *(("is_letter", "consonant", index) for index in (0, 1, -1, 70, -70, 2**40, -(2**40))),
]


def each_of(calls):
    return pytest.mark.parametrize("call", calls, ids=lambda call: repr(call)[:60])


def assert_call(call, rows, column):
    name, *arguments = call
    expected = each(getattr(oracle, name), rows, *arguments)
    assert rows_of(getattr(text, name)(column, *arguments)) == expected, name


@each_of(TYPICAL + VARIANTS)
def test_rows_equal_the_oracle(call, rng, device):
    rows = random_rows(rng, ALPHABET, SIZE)
    assert_call(call, rows, lay_out(rows, "sliced_string", device))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout, rng, device):
    rows = random_rows(rng, ALPHABET, 200)
    column = lay_out(rows, layout, device)
    for call in TYPICAL:
        assert_call(call, rows, column)
    is_large = "large" in layout
    for function in (text.tokenize, text.character_tokenize, text.ngrams_tokenize):
        kind = pa.array(steppe.to_host(function(column))).type
        assert kind == (pa.large_list(pa.large_string()) if is_large else pa.list_(pa.string()))


@pytest.mark.parametrize("rows", [[], [None], ["", ""], [" \t", "", None], ["  a", "b  ", " c "]])
def test_little_or_no_text(rows, device):
    for call in [*TYPICAL, ("ngrams_tokenize", 1, None, "--")]:
        assert_call(call, rows, lay_out(rows, "string", device))


@each_of([*TYPICAL, ("filter_tokens", 2**30, "-"), ("tokenize", ["yy", "y "])])
def test_long_runs_of_one_character(call, device):
    size = 700 if HAS_SMALL_TILES else 100_000
    rows = [
        "y" * size,
        "y" * (size + 1),
        " " * size + "a" + "y" * size + " b" + " " * size,
        "é" * 99,
    ]
    assert_call(call, rows, lay_out(rows, "string", device))


@each_of(TYPICAL)
def test_invalid_rows_harm_no_other(call, rng, device):
    name, *arguments = call
    broken = [b"\x80\x80a", b"a\xe2\x80", b"\xbf" * 70, b"\xf0", b"\x80 \xff\xc3"]
    good = ["ay é", "a", "the ж😀", " ", "", "ab \u2003"]
    rows = [row for pair in itertools.product(good, broken) for row in pair]
    result = getattr(text, name)(lay_out(rows, "string", device), *arguments)
    sound = steppe.filter(result, [isinstance(row, str) for row in rows])
    assert rows_of(sound) == each(getattr(oracle, name), rows[::2], *arguments)


def test_ascii_whitespace_is_everything_up_to_a_space(device):
    column = lay_out(["\0a\xa0b\x1fc "], "string", device)
    assert rows_of(text.tokenize(column, whitespace="ascii")) == [["a\xa0b", "c"]]
    assert rows_of(text.count_tokens(column, whitespace="ascii")) == [2]
    assert rows_of(text.normalize_spaces(column, whitespace="ascii")) == ["a\xa0b c"]


def test_letters_of_every_short_word(rng, device):
    rows = ["".join(word) for n in range(6) for word in itertools.product("ayé", repeat=n)]
    column = lay_out(rows, "string", device)
    assert_call(("porter_stemmer_measure",), rows, column)
    indices = [rng.choice([None, *range(-6, 6)]) for _ in rows]
    result = text.is_letter(column, "vowel", steppe.to_device(pa.array(indices, pa.int8()), device))
    assert rows_of(result) == [
        None if index is None else oracle.is_letter(row, "vowel", index)
        for row, index in zip(rows, indices, strict=True)
    ]


@pytest.mark.parametrize(("n", "sep"), [(1, "_"), (2, ""), (3, " <and> "), (2**40, "_")])
def test_ngrams_of_rows(n, sep, rng, device):
    nltk = pytest.importorskip("nltk")
    rows = random_rows(rng, ALPHABET, SIZE)
    kept = [*filter(None, rows)]
    expected = [sep.join(gram) for gram in nltk.ngrams(kept, min(n, len(kept) + 1))]
    for layout in ("sliced_string", "dictionary"):
        assert rows_of(text.generate_ngrams(lay_out(rows, layout, device), n, sep)) == expected


@pytest.mark.parametrize("order", ["ascending", "any"])
@pytest.mark.parametrize(("row_count", "sep"), [(1, " "), (3, ""), (300, " <and> ")])
def test_detokenize_keeps_the_order_of_tokens(row_count, sep, order, rng, device):
    tokens = [None if rng.random() < 0.1 else str(i) * (i % 3) for i in range(SIZE // 3)]
    indices = rng.choices(range(row_count), k=len(tokens))
    if order == "ascending":
        indices.sort()
    expected = [[] for _ in range(max(indices) + 1)]
    for token, index in zip(tokens, indices, strict=True):
        expected[index] += [] if token is None else [token]
    given = steppe.to_device(pa.array([9, *indices], pa.uint16()), device)[1:]
    result = text.detokenize(lay_out(tokens, "sliced_string_view", device), given, sep)
    assert rows_of(result) == [sep.join(row) for row in expected]


def test_detokenize_of_nothing_has_no_rows(device):
    indices = steppe.to_device(pa.array([], pa.int32()), device)
    assert rows_of(text.detokenize(lay_out([], "string", device), indices)) == []


@pytest.mark.parametrize(
    ("error", "message", "name", "arguments"),
    [
        (ValueError, "a delimiter cannot be empty", "tokenize", [["a", ""]]),
        (TypeError, "delimiters", "tokenize", [1]),
        (ValueError, "min_length", "filter_tokens", [-1]),
        (ValueError, "2 targets but 3", "replace_tokens", [["a", "b"], ["1", "2", "3"]]),
        (ValueError, "a target cannot be empty", "replace_tokens", [[""], "a"]),
        (ValueError, "at least 1", "generate_ngrams", [0]),
        (ValueError, "at least 1", "generate_character_ngrams", [0]),
        (ValueError, "at least 1", "ngrams_tokenize", [-1]),
        (ValueError, "kind", "is_letter", ["digit", 0]),
        (ValueError, "negative", "detokenize", [pa.array([1, -1])]),
        (ValueError, "negative", "detokenize", [pa.array([-2, -1])]),
        (ValueError, "null", "detokenize", [pa.array([1, None])]),
        (ValueError, "1 rows", "detokenize", [pa.array([1])]),
        (TypeError, "integers", "detokenize", [pa.array([1.0, 2.0])]),
        (OverflowError, "2.40", "detokenize", [pa.array([0, 2**64 - 1], pa.uint64())]),
        (ValueError, "limit", "edit_distance", ["a", -1]),
        (ValueError, "1 rows", "edit_distance", [pa.array(["a"])]),
        (ValueError, "a has 2 values", "minhash", [0, [1, 2], [1], 4]),
        (ValueError, "empty", "minhash", [0, [], [], 4]),
        (ValueError, "width", "minhash", [0, [1], [1], 0]),
        (ValueError, "not a uint32", "minhash", [0, [2**32], [1], 4]),
        (ValueError, "not a uint64", "minhash64", [-1, [1], [1], 4]),
        (TypeError, "an integer", "minhash64", [0, [1.5], [1], 4]),
        (TypeError, "lists of text", "minhash_ngrams", [2, 0, [1], [1]]),
        (TypeError, "lists of uint32", "lsh_bands", [2]),
    ],
)
def test_bad_arguments_are_named(error, message, name, arguments):
    with pytest.raises(error, match=f"{name}: .*{message}"):
        getattr(text, name)(pa.array(["a", "b"]), *arguments)


@pytest.mark.skipif(HAS_SMALL_TILES, reason="too slow with small tiles")
@pytest.mark.parametrize("sample", ["w", "a ", "a the yes, no "])
@pytest.mark.parametrize("row_bytes", [8, 1 << 20])
def test_scratch_is_under_twice_the_input(sample, row_bytes, device):
    whole = (sample * (1 << 21))[: 1 << 21]
    rows = pa.array([whole[i : i + row_bytes] for i in range(0, len(whole), row_bytes)])
    column = steppe.to_device(rows, device)
    context = steppe.Context(device)
    for name, *arguments in TYPICAL:
        context.reset_counters()
        result = getattr(text, name)(column, *arguments, context=context)
        assert len(result) == len(rows)
        assert context.counters.peak_bytes - context.counters.live_bytes < 2 * rows.nbytes, name
        del result
