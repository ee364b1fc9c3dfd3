"""Tokenisers that are loaded from files, against Hugging Face's tokenizers and tiktoken."""

import base64
import functools
import json
import random
import sys
import unicodedata

import pyarrow as pa
import pytest

import tokenizer_oracle as oracle
from steppe import text
from test_tokenizers import BERT, SPLITTING, check, joined, numbered
from texts import lay_out, random_rows

ROWS = random_rows(random.Random(1), [*BERT, *SPLITTING, "<|end|>"], 4000)
PIECES = oracle.random_vocabulary(random.Random(2), joined(ROWS))
TOKENS, MERGES = oracle.byte_model(random.Random(3), joined(ROWS), 200)
END = len(TOKENS)

BLANK = [byte for byte in range(256) if byte == 32 or not chr(byte).isprintable()]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}


def spelt(token):
    return "".join(chr(256 + BLANK.index(byte) if byte in BLANK else byte) for byte in token)


def added(content, number, **settings):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": number, "content": content, "special": True, **flags, **settings}


def bert_json(tokens=PIECES, **normalizer):
    steps = {"clean_text": True, "handle_chinese_chars": True, "lowercase": True}
    return {
        "version": "1.0",
        "added_tokens": [added(token, number) for number, token in enumerate(tokens[:5])],
        "normalizer": {"type": "BertNormalizer", "strip_accents": None, **steps, **normalizer},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "model": {
            "type": "WordPiece",
            "vocab": numbered(tokens),
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def bpe_json(split="gpt2", **model):
    pattern = {"Regex": oracle.PATTERNS[split]}
    splitter = {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}
    both = {"type": "Sequence", "pretokenizers": [splitter, {**BYTE_LEVEL, "use_regex": False}]}
    start = {"SpecialToken": {"id": "<|end|>", "type_id": 0}}
    template = [start, {"Sequence": {"id": "A", "type_id": 0}}]
    return {
        "version": "1.0",
        "added_tokens": [added("<|end|>", END), added("'ll", END + 1, special=False)],
        "pre_tokenizer": BYTE_LEVEL if split == "gpt2" else both,
        "post_processor": {
            "type": "TemplateProcessing",
            "single": template,
            "pair": [*template, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<|end|>": {"id": "<|end|>", "ids": [END], "tokens": ["<|end|>"]}},
        },
        "model": {
            "type": "BPE",
            "vocab": numbered(map(spelt, TOKENS)),
            "merges": [f"{spelt(left)} {spelt(right)}" for left, right in MERGES],
            **model,
        },
    }


@pytest.fixture
def save(tmp_path):
    def write(content, name="tokenizer.json"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    return write


def agree(encode, path, device, rows=ROWS):
    """The file as it is, and as the oracle saves it again, in its latest format."""
    theirs = pytest.importorskip("tokenizers", "1").Tokenizer.from_file(str(path))
    compiled = theirs.compile()
    kind = text.BpeTokenizer if encode is text.bpe_encode else text.Vocabulary
    for special in (True, False):
        result = encode(
            lay_out(rows, "string", device),
            kind.from_tokenizer_json(path),
            allow_special=special,
            add_special_tokens=True,
        )
        expected = functools.partial(compiled.encode, encode_special_tokens=not special)
        check(result, rows, lambda row, expected=expected: expected(row).ids)
        theirs.save(str(path))


@pytest.mark.parametrize(
    "steps",
    [
        {},
        {"lowercase": False},
        {"strip_accents": False},
        {"lowercase": False, "strip_accents": True},
        {"clean_text": False, "handle_chinese_chars": False},
    ],
    ids=str,
)
def test_word_piece_is_that_of_tokenizers(device, save, steps):
    content = bert_json(**steps)
    # Their ids are not those that the file gives.
    later = ("Ab", "e,", "the")
    content["added_tokens"] += [added(it, 9999, special=False, normalized=True) for it in later]
    agree(text.subword_tokenize, save(content), device)


@pytest.mark.parametrize("split", ["gpt2", "llama3"])
@pytest.mark.parametrize("ignore_merges", [False, True])
def test_bpe_is_that_of_tokenizers(device, save, split, ignore_merges):
    agree(text.bpe_encode, save(bpe_json(split, ignore_merges=ignore_merges)), device)


def test_normalizer_is_that_of_tokenizers(save):
    """Each character that the steps might change or drop, and a sample of the others."""
    everything = map(chr, range(sys.maxunicode + 1))
    sampled = "Lo", "Co", "So"
    characters = [
        c
        for c in everything
        if (kind := unicodedata.category(c)) not in ("Cn", "Cs")
        and (kind not in sampled or ord(c) % 61 == 0 or unicodedata.decomposition(c))
    ]
    rows = ["a" + "a ".join(characters[i : i + 50]) for i in range(0, len(characters), 50)]
    seen = {*characters, *unicodedata.normalize("NFD", "".join(characters).lower())}
    tokens = [*PIECES[:5], *(prefix + c for c in sorted(seen) for prefix in ("", "##"))]
    path = save(bert_json(tokens))
    theirs = pytest.importorskip("tokenizers", "1").Tokenizer.from_file(str(path)).compile()
    vocabulary = text.Vocabulary(tokens)
    normal = text.normalize_characters(pa.array(rows), True)
    for result in (
        text.subword_tokenize(pa.array(rows), vocabulary),
        text.subword_tokenize(normal, vocabulary, normalize=False),
    ):
        check(result, rows, lambda row: theirs.encode(row, add_special_tokens=False).ids)


@pytest.mark.parametrize("split", ["gpt2", "cl100k"])
def test_ranks_are_those_of_tiktoken(device, save, split):
    ranks = numbered(TOKENS)
    special = {"<|end|>": END}
    theirs = pytest.importorskip("tiktoken").Encoding(
        "small", pat_str=oracle.PATTERNS[split], mergeable_ranks=ranks, special_tokens=special
    )
    path = save(b"\n".join(base64.b64encode(it) + b" %d" % rank for it, rank in ranks.items()))
    tokenizer = text.BpeTokenizer.from_tiktoken(path, split=split, special_tokens=special)
    data = lay_out(ROWS, "string", device)
    check(text.bpe_encode(data, tokenizer), ROWS, theirs.encode_ordinary)
    with_special = functools.partial(theirs.encode, allowed_special="all")
    check(text.bpe_encode(data, tokenizer, allow_special=True), ROWS, with_special)


@pytest.mark.parametrize(
    "as_saved",
    [
        lambda lines: "\n".join(lines),
        lambda lines: "\n".join(lines) + "\n\n",
        lambda lines: "\ufeff" + "\r\n".join(lines) + "\r\n",
        lambda lines: " \r".join(lines),
    ],
    ids=["no_last_newline", "empty_last_line", "bom_and_crlf", "spaces_and_cr"],
)
def test_file_is_read_however_it_was_saved(save, as_saved):
    def saved(lines, name):
        return save(as_saved(lines).encode(), name)

    tokens = ["[UNK]", "é", "##b"]
    assert text.Vocabulary.from_file(saved(tokens, "vocab.txt")) == text.Vocabulary(tokens)
    merges = saved(["#version: 0.2", "# #", "é b"], "merges.txt")
    assert text.Merges.from_file(merges).pairs == (("#", "#"), ("é", "b"))

    content = bpe_json()
    vocabulary = saved(json.dumps(content["model"]["vocab"], indent=1).split("\n"), "vocab.json")
    whole = saved(json.dumps(content, indent=1).split("\n"), "tokenizer.json")
    for tokenizer in (
        text.BpeTokenizer.from_files(vocabulary, saved(content["model"]["merges"], "merges.txt")),
        text.BpeTokenizer.from_tokenizer_json(whole),
    ):
        assert (tokenizer.tokens, tokenizer.merges) == (tuple(TOKENS), tuple(MERGES))
    lines = [f"{base64.b64encode(token).decode()} {rank}" for rank, token in enumerate(TOKENS)]
    ranked = text.BpeTokenizer.from_tiktoken(saved(lines, "ranks"), split="gpt2")
    assert ranked.tokens == tuple(TOKENS)


@pytest.mark.parametrize(
    ("load", "content", "message"),
    [
        (text.Vocabulary.from_file, b"[UNK]\n\na", "line 2 is empty"),
        (text.Vocabulary.from_file, "[UNK]".encode("utf-16"), "utf-8"),
        (text.Merges.from_file, b"", "empty"),
        (text.Merges.from_file, b"a b\na b c", "line 2 must be two tokens"),
        (functools.partial(text.BpeTokenizer.from_tiktoken, split="gpt2"), b"a,1", "line 1"),
        (text.Vocabulary.from_tokenizer_json, b"[UNK]\n", "line 1"),
        (text.Vocabulary.from_tokenizer_json, b"{}", "missing.*model"),
        (text.Vocabulary.from_tokenizer_json, bpe_json(), "load it as a BpeTokenizer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_file_is_named_with_its_fault(save, load, content, message):
    with pytest.raises(ValueError, match="given: .*" + message):
        load(save(content, "given"))


@pytest.mark.parametrize(
    ("content", "step"),
    [
        (bert_json() | {"normalizer": {"type": "NFKC"}}, "normalizer NFKC"),
        (bert_json() | {"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer Whitespace"),
        (bert_json() | {"pre_tokenizer": None}, "pre-tokenizer null"),
        (bert_json() | {"model": {"unk_id": 0, "vocab": []}}, "model Unigram"),
        (bert_json() | {"truncation": {"max_length": 9}}, "truncation.*ignore_lengths"),
        (bert_json() | {"post_processor": {"type": "Novel"}}, "post-processor Novel"),
        (bert_json() | {"novel_step": {"type": "Novel"}}, "novel_step"),
        (bert_json() | {"added_tokens": [added("É", 5, normalized=True)]}, "needs normalizing"),
        (bert_json() | {"added_tokens": [added("a", 5, special=False, rstrip=True)]}, "rstrip"),
        (bpe_json() | {"added_tokens": [added("a", 5, lstrip=True)]}, "a needs lstrip"),
        (bpe_json() | {"normalizer": {"type": "NFC"}}, "normalizer NFC"),
        (bpe_json() | {"piece_normalizer": {"type": "PrefixSpace"}}, "PrefixSpace"),
        (bpe_json() | {"pre_tokenizer": {"type": "Metaspace"}}, "Metaspace"),
        (bpe_json() | {"pre_tokenizer": None}, "no ByteLevel"),
        (bpe_json() | {"pre_tokenizer": BYTE_LEVEL | {"add_prefix_space": True}}, "prefix_space"),
        (bpe_json() | {"pre_tokenizer": BYTE_LEVEL | {"use_regex": False}}, "0 split patterns"),
        (bpe_json() | {"pre_tokenizer": {"type": "Split", "pattern": {"Regex": "a"}}}, "Split by"),
        (bpe_json(dropout=0.1), "dropout"),
        (bpe_json(byte_fallback=True), "byte_fallback"),
        (bpe_json(end_of_word_suffix="</w>"), "end_of_word_suffix"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_missing_step_is_named(save, content, step):
    is_bpe = "merges" in content["model"]
    kind = text.BpeTokenizer if is_bpe else text.Vocabulary
    encode = text.bpe_encode if is_bpe else text.subword_tokenize
    with pytest.raises(ValueError, match=step):
        encode(pa.array(["a"]), kind.from_tokenizer_json(save(content)), allow_special=True)


def test_lengths_can_be_left_to_the_call(save):
    path = save(bert_json() | {"truncation": {"max_length": 9}, "padding": {"pad_id": 4}})
    assert text.Vocabulary.from_tokenizer_json(path, ignore_lengths=True).pad_id == 4
