"""The normaliser, WordPiece and BPE, against their definitions."""

import functools
import pickle
import random

import numpy as np
import pyarrow as pa
import pytest

import steppe
import tokenizer_oracle as oracle
from steppe import text
from texts import LAYOUTS, UNICODE, lay_out, random_rows, random_text

SPECIAL = ["[SEP]", "[MASK]", "[UNK]"]
BERT = [*UNICODE, *"한국어ொ≠\u037e\u2000\uf900\ufa6c\U0002f800\U0001d160«$", *SPECIAL, "[SE"]
WORDS = [*"aaabbcé ", "ab", "abc" * 3, "ж" * 20, "a" * 33]
SPLITTING = [
    *"''''sStTdDmMlLvVreE\u017faé中ж𐐀120²\U0001d7d8!.«😀\x1f\n\n\r\t     \xa0\u3000\x85",
    *("'ll", "'Re", "'ve", "\n\n", "\r\n", "   ", "1234567", " " * 40, "\n" * 40, "7" * 40),
]


def check(result, rows, expected_of):
    found = pa.array(result)
    found.validate(full=True)
    for row, value in zip(rows, found.to_pylist(), strict=True):
        assert value == (None if row is None else expected_of(row)), ascii(row[:300])


def joined(rows):
    return "".join(filter(None, rows))


def numbered(tokens):
    return {token: number for number, token in enumerate(tokens)}


@functools.cache
def small_models():
    chance = random.Random(1)
    sample = random_text(chance, BERT, 2000)
    tokens, merges = oracle.byte_model(chance, sample, 150)
    return (
        text.Vocabulary(oracle.random_vocabulary(chance, sample)),
        text.BpeTokenizer(tokens, merges, split="cl100k", before=[1], after=[2, 3], pad_id=9),
        text.Merges(oracle.random_merges(chance, sample.split(), 100)),
    )


def each_function():
    vocabulary, tokenizer, merges = small_models()
    return [
        lambda data, **more: text.normalize_characters(data, True, SPECIAL, **more),
        lambda data, **more: text.subword_tokenize(data, vocabulary, **more),
        lambda data, **more: text.bpe_encode(data, tokenizer, **more),
        lambda data, **more: text.byte_pair_encoding(data, merges, **more),
    ]


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("special", [[], [*SPECIAL, "a", "aa", "É b", "中"]], ids=len)
def test_normalize_characters(device, rng, lower, special):
    rows = random_rows(rng, BERT, 5000)
    result = text.normalize_characters(lay_out(rows, "unaligned", device), lower, special)
    check(result, rows, lambda row: oracle.normalize(row, lower, special))


@pytest.mark.parametrize("alphabet", [BERT, WORDS], ids=["bert", "long_words"])
@pytest.mark.parametrize("mode", ["lower", "cased", "as_it_is"])
def test_subword_tokenize(device, rng, alphabet, mode):
    rows = random_rows(rng, alphabet, 5000)
    tokens = oracle.random_vocabulary(rng, joined(rows))
    longest = rng.choice([7, 70, 100])
    result = text.subword_tokenize(
        lay_out(rows, "unaligned", device),
        text.Vocabulary(tokens, max_word_length=longest),
        mode == "lower",
        normalize=mode != "as_it_is",
    )

    def prepare(part):
        if mode == "as_it_is":
            return oracle.isolate_punctuation(part)
        return oracle.normalize(part, mode == "lower")

    ids = numbered(tokens)
    check(result, rows, lambda row: oracle.subword_tokenize(row, ids, prepare, SPECIAL, longest))


def test_word_is_unknown_as_a_whole(device):
    tokens = ["[UNK]", "un", "##fit", "ж", "##ж", "[", "]", "sep", "[SEP]"]
    rows = ["Unfit unfitx", "ж" * 100, "ж" * 101, "un[SEP]un", "", None]
    expected = [[1, 2, 0], [3] + [4] * 99, [0], [1, 8, 1], [], None]
    data = lay_out(rows, "string", device)
    assert pa.array(text.subword_tokenize(data, tokens)).to_pylist() == expected
    plain = text.subword_tokenize(data, pa.array(tokens), allow_special=False)
    assert pa.array(plain)[3].as_py() == [1, 5, 7, 6, 1]


@pytest.mark.parametrize("letters", ["ab", "aab é", "aaaaaaaaaaaaaaaaaaab", "жя中😀 \u3000"])
@pytest.mark.parametrize("order", ["as_made", "shuffled"])
def test_byte_pair_encoding(device, rng, letters, order):
    rows = random_rows(rng, letters, 3000)
    words = [word[at : at + 20] for word in joined(rows).split() for at in range(0, len(word), 20)]
    merges = oracle.random_merges(rng, words, 40)
    if order == "shuffled":
        merges = rng.sample(merges * 2, len(merges) * 3 // 2)
    rank_of = oracle.listed(merges)
    separator = rng.choice([" ", "", "<·|·>"])

    def expected(row):
        return separator.join(part for word in row.split() for part in oracle.merge(word, rank_of))

    data = lay_out(rows, "unaligned", device)
    check(text.byte_pair_encoding(data, merges, separator), rows, expected)


@pytest.mark.parametrize(
    ("merges", "row", "expected"),
    [
        (["a b", "ab c", "c d"], "abcd", "abc|d"),
        (["b c", "a b"], "abc ab", "a|bc|ab"),
        (["a a"], "aaaaa", "aa|aa|a"),
        (["a b"], " ab\t", "ab"),
        ([], "é中", "é|中"),
    ],
)
def test_best_pair_merges_first(device, merges, row, expected):
    result = text.byte_pair_encoding(lay_out([row], "string", device), merges, "|")
    assert pa.array(result).to_pylist() == [expected]


@pytest.mark.parametrize("split", oracle.PATTERNS)
def test_pieces_are_those_of_the_pattern(device, rng, split):
    """Each piece is a token, which no merges lead to."""
    rows = random_rows(rng, SPLITTING, 20_000)
    pieces = {piece.encode() for row in filter(None, rows) for piece in oracle.split(row, split)}
    tokens = sorted(pieces | set(oracle.single_bytes(range(256))))
    tokenizer = text.BpeTokenizer(tokens, [], split=split, ignore_merges=True)
    ids = numbered(tokens)
    result = text.bpe_encode(lay_out(rows, "unaligned", device), tokenizer)
    check(result, rows, lambda row: [ids[it.encode()] for it in oracle.split(row, split)])


@pytest.mark.parametrize("alphabet", [SPLITTING, WORDS], ids=["mixed", "long_words"])
@pytest.mark.parametrize("kind", ["merges", "ignore_merges", "ranks", "shuffled_ranks"])
def test_bpe_encode(device, rng, alphabet, kind):
    added = [text.AddedToken("<|end|>", 900), text.AddedToken("  ", 901, special=False)]
    rows = random_rows(rng, [*alphabet, *alphabet, "<|end|>"], 3000)
    tokens, merges = oracle.byte_model(rng, joined(rows), 120)
    if kind != "ranks":
        rng.shuffle(tokens)
    tokenizer = text.BpeTokenizer(
        tokens,
        None if "ranks" in kind else merges[::-1] if kind == "ignore_merges" else merges,
        split=rng.choice(list(oracle.PATTERNS)),
        ignore_merges=kind == "ignore_merges",
        added_tokens=added,
    )
    for allow in (False, True):
        result = text.bpe_encode(lay_out(rows, "unaligned", device), tokenizer, allow_special=allow)
        check(result, rows, lambda row, allow=allow: oracle.bpe_encode(row, tokenizer, allow))


@pytest.mark.parametrize("head", ["", "x", "xw"])
def test_a_megabyte_of_one_letter(head):
    """Anything but linear time would take minutes."""
    count = 1_000_000
    data = pa.array([head + "w" * count])
    merges = ["x w", "w w", "ww w"]
    left = count + len(head) - 2 * bool(head)
    expected = ["xw"] * bool(head) + ["ww"] * (left // 2 - 1) + ["ww" + "w" * (left % 2)]
    assert pa.array(text.byte_pair_encoding(data, merges))[0].as_py() == " ".join(expected)
    tokens = [*oracle.single_bytes(range(256)), b"xw", b"ww", b"www"]
    ids = pa.array(text.bpe_encode(data, text.BpeTokenizer(tokens, split="gpt2")))
    assert ids.values.to_pylist() == [tokens.index(token.encode()) for token in expected]
    assert pa.array(text.subword_tokenize(data, ["[UNK]", "w", "##w"])).to_pylist() == [[0]]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same(device, rng, layout):
    for rows in (random_rows(rng, BERT, 300), [], [None, ""]):
        for function in each_function():
            expected = pa.array(function(pa.array(rows, pa.string())))
            found = pa.array(function(lay_out(rows, layout, device)))
            found.validate(full=True)
            assert found.to_pylist() == expected.to_pylist()


def test_invalid_text_harms_no_other_row(device, rng):
    good = [random_text(rng, BERT, rng.randrange(20)) for _ in range(100)]
    bad = [
        bytes(rng.choices(b"\x80\xbf\xc3\xe4\xed\xf0\xffa 1'", k=rng.randrange(5))) for _ in good
    ]
    mixed = lay_out([row for pair in zip(good, bad, strict=True) for row in pair], "string", device)
    for function in each_function():
        found = pa.array(function(mixed)).take(list(range(0, 200, 2)))
        assert found.equals(pa.array(function(pa.array(good))))


@pytest.mark.parametrize(("length", "stride"), [(4, 0), (9, 4), (150, 17)])
@pytest.mark.parametrize("model", [0, 1], ids=["word_piece", "bpe"])
def test_windows_are_padded_and_masked(device, rng, model, length, stride):
    encode, tokenizer = each_function()[model + 1], small_models()[model]
    rows = random_rows(rng, BERT, 1000)
    data = lay_out(rows, rng.choice(LAYOUTS), device)
    plain = pa.array(encode(data)).to_pylist()
    for adds, truncate, pad_id in (True, False, None), (False, True, -100):
        ends = (tokenizer.before, tokenizer.after) if adds else ((), ())
        expected = []
        for row, ids in enumerate(plain):
            windows = [[]] if ids is None else oracle.windows(ids, length, stride, *ends)
            for window in windows[: 1 if truncate else None]:
                rest = length - len(window)
                padded = window + [pad_id or tokenizer.pad_id] * rest
                mask = [1] * len(window) + [0] * rest
                expected.append({"input_ids": padded, "attention_mask": mask, "row": row})
        options = {"truncate": truncate, "pad_id": pad_id, "add_special_tokens": adds}
        found = pa.table(encode(data, max_length=length, stride=stride, **options))
        found.validate(full=True)
        assert found.to_pylist() == expected
    framed = pa.array(encode(data, add_special_tokens=True)).to_pylist()
    before, after = tokenizer.before, tokenizer.after
    assert framed == [None if ids is None else [*before, *ids, *after] for ids in plain]


def test_padded_ids_are_shared_as_a_matrix():
    vocabulary = ["[PAD]", "[UNK]", "a"]
    ids = text.subword_tokenize(pa.array(["a b", "a"]), vocabulary, max_length=3)["input_ids"]
    matrix = np.from_dlpack(ids, copy=False)
    assert matrix.tolist() == [[2, 1, 0], [2, 0, 0]]
    assert matrix.ctypes.data == pa.array(ids).values.buffers()[1].address
    empty = text.subword_tokenize(pa.array([], pa.string()), vocabulary, max_length=3)
    assert np.from_dlpack(empty["attention_mask"]).shape == (0, 3)


def test_models_can_be_pickled(rng):
    data = pa.array(random_rows(rng, BERT, 500))
    functions = text.subword_tokenize, text.bpe_encode, text.byte_pair_encoding
    for function, model in zip(functions, small_models(), strict=True):
        again = pickle.loads(pickle.dumps(model))
        assert again == model
        assert pa.array(function(data, again)).equals(pa.array(function(data, model)))


def test_result_keeps_the_name():
    column = steppe.Table(pa.table({"body": ["a"]}))["body"]
    assert {function(column).name for function in each_function()} == {"body"}


ROW = pa.array(["a"])
BYTES = oracle.single_bytes(range(256))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: text.Vocabulary(["a"]), ValueError, r"unknown token \[UNK\] is not"),
        (lambda: text.Vocabulary("vocab.txt"), TypeError, "from_ methods read files"),
        (lambda: text.Vocabulary(["[UNK]", 1]), TypeError, "Vocabulary: tokens"),
        (lambda: text.Vocabulary(["[UNK]", "a" * 5000]), ValueError, "over 4096 bytes"),
        (lambda: text.Vocabulary({"[UNK]": 0, "a": 0}), ValueError, "both have the id 0"),
        (lambda: text.Vocabulary({"[UNK]": 1 << 40}), ValueError, "from 0 to 2"),
        (lambda: text.Vocabulary(["[UNK]"], max_word_length=0), ValueError, "from 1 to 1024"),
        (lambda: text.Vocabulary(["[UNK]"], before=[-1]), ValueError, "not -1"),
        (lambda: text.Merges(["a b c"]), ValueError, "Merges: pairs must be made of pairs"),
        (lambda: text.Merges([("a", "")]), ValueError, "empty"),
        (lambda: text.BpeTokenizer(BYTES[1:], split="gpt2"), ValueError, "byte 0 is no token"),
        (lambda: text.BpeTokenizer(BYTES, [(b"a", b"b")], split="gpt2"), ValueError, "merge 1"),
        (lambda: text.BpeTokenizer(BYTES, split="o200k"), ValueError, "split"),
        (lambda: text.BpeTokenizer(["a"], split="gpt2"), TypeError, "made of bytes"),
        (lambda: text.bpe_encode(ROW, small_models()[0]), TypeError, "must be a BpeTokenizer"),
        (lambda: text.subword_tokenize(pa.array([1]), ["[UNK]"]), TypeError, "must be text"),
        (lambda: text.subword_tokenize(ROW, ["[UNK]"], True, 0), ValueError, "max_length"),
        (lambda: text.subword_tokenize(ROW, ["[UNK]"], True, 4, 4), ValueError, "from 0 to 3"),
        (lambda: text.subword_tokenize(ROW, ["[UNK]"], stride=1), ValueError, "need a max_length"),
        (lambda: text.normalize_characters(ROW, True, [""]), ValueError, "cannot be empty"),
    ],
)
def test_bad_argument_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
