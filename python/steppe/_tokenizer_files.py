"""Reads the files that tokenisers are saved in, as the arguments of the classes in _models.py."""

import base64
import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

FileName: TypeAlias = str | os.PathLike[str]
Json: TypeAlias = dict[str, Any]
Token = TypeVar("Token", str, bytes)

ID_LIMIT = 1 << 24

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
SPLIT_PATTERNS = {
    _CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": "gpt2",
    f"(?i:{_CONTRACTIONS})"
    r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+": "llama3",
}

# Byte-level files spell a byte as its Latin-1 character, or as one from U+0100 if that is blank.
_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {chr(byte): byte for byte in _VISIBLE} | {
    chr(256 + i): byte for i, byte in enumerate(sorted(set(range(256)) - set(_VISIBLE)))
}


class AddedToken(NamedTuple):
    """A token that is found in the text as it stands, before anything is normalised or split.

    A call may choose to read a `special` one as plain text. A `normalized` one is instead spelt as,
    and found in, the normalised text, and must not overlap those that are not. If finding a token
    takes a `missing_step`, a call that looks for it raises ValueError.
    """

    text: str
    id: int
    special: bool = True
    normalized: bool = False
    missing_step: str = ""


def by_id(ids: Mapping[Token, int], gap: Token) -> list[Token]:
    """Each token at the position that is its id."""
    for token, number in ids.items():
        if type(number) is not int or not 0 <= number < ID_LIMIT:
            raise ValueError(
                f"the id of {token!r} must be an int from 0 to 2^24 - 1, not {number!r}"
            )
    tokens = [gap] * (max(ids.values(), default=-1) + 1)
    for token, number in ids.items():
        if tokens[number]:
            raise ValueError(f"{tokens[number]!r} and {token!r} both have the id {number}")
        tokens[number] = token
    return tokens


def pair_of(merge: Any) -> Any:
    """A merge may be written as its two parts with a space between them."""
    return tuple(merge.split(" ") if isinstance(merge, str) else merge)


def raw_bytes(token: str) -> bytes:
    """Empty for a token that is not spelt in bytes, and so never comes of merging them."""
    return bytes(map(_BYTE_OF.__getitem__, token)) if _BYTE_OF.keys() >= set(token) else b""


def byte_level(ids: Mapping[str, int], merges: list[tuple[str, str]]) -> Json:
    return {
        "tokens": [raw_bytes(token) for token in by_id(ids, "")],
        "merges": [(raw_bytes(left), raw_bytes(right)) for left, right in merges],
    }


def _lines(path: FileName) -> Iterator[tuple[int, str]]:
    text = Path(path).read_text(encoding="utf-8-sig")
    if not text.strip():
        raise ValueError("the file is empty")
    return enumerate(text.rstrip("\n").split("\n"), 1)


def read_json(path: FileName) -> Json:
    content = json.loads(Path(path).read_bytes())
    if not isinstance(content, dict):
        raise ValueError("the file holds no JSON object")
    return content


def read_vocabulary(path: FileName) -> list[str]:
    tokens = []
    for number, line in _lines(path):
        if not line:
            raise ValueError(f"line {number} is empty, which would shift the ids after it")
        tokens.append(line.rstrip())
    return tokens


def read_merges(path: FileName) -> list[tuple[str, str]]:
    merges = []
    for number, line in _lines(path):
        parts = [part for part in line.replace("\t", " ").split(" ") if part]
        if not parts or line.startswith("#version"):
            continue
        if len(parts) != 2:
            raise ValueError(f"line {number} must be two tokens, not {line[:60]!r}")
        merges.append((parts[0], parts[1]))
    return merges


def read_ranks(path: FileName) -> list[bytes]:
    ranks = {}
    for number, line in _lines(path):
        if not line.strip():
            continue
        try:
            token, rank = line.split()
            ranks[base64.b64decode(token, validate=True)] = int(rank)
        except ValueError:
            message = f"line {number} must be a token in base64 and its rank, not {line[:60]!r}"
            raise ValueError(message) from None
    return by_id(ranks, b"")


def _lacks(step: str) -> NoReturn:
    raise ValueError(f"it needs {step}, which Steppe lacks")


def _allow(part: Json, name: str, *known: str) -> None:
    """Refuses any setting that is on and not `known`, also those of later versions."""
    for key, value in part.items():
        if value and key != "type" and key not in known:
            _lacks(f"the {name} setting {key}")


def _steps(step: Json | None) -> list[Json]:
    if step is None:
        return []
    if step["type"] != "Sequence":
        return [step]
    [parts] = (value for value in step.values() if isinstance(value, list))
    return [inner for part in parts for inner in _steps(part)]


def _may_overlap(a: str, b: str) -> bool:
    return any(a[i:].startswith(b) or b.startswith(a[i:]) for i in range(len(a)))


class TokenizerJson:
    """A tokenizer.json of Hugging Face, version 1.0 or 2.0."""

    def __init__(self, path: FileName, ignore_lengths: bool) -> None:
        self.content = content = read_json(path)
        self.model: Json = content["model"]
        self.normalizers = _steps(content.get("normalizer"))
        self.splitters = _steps(content.get("pre_tokenizer"))
        for step in _steps(content.get("piece_normalizer")):
            _lacks(f"the piece normalizer {step['type']}")
        known = "version", "role_to_token", "added_tokens", "model", "normalizer", "pre_tokenizer"
        _allow(content, "file's", *known, "post_processor", "decoder", "truncation", "padding")
        for name in ("truncation", "padding"):
            if content.get(name) and not ignore_lengths:
                raise ValueError(
                    f"it sets {name}, which in Steppe each call does with max_length; "
                    "pass ignore_lengths=True to load the rest"
                )

    def word_piece(self) -> Json:
        self._expect_model("WordPiece")
        settings = "vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"
        _allow(self.model, "WordPiece", *settings)
        for i, step in enumerate(self.normalizers):
            if i > 0 or step["type"] != "BertNormalizer":
                _lacks(f"the normalizer {step['type']}")
        for step in self.splitters or [{"type": "null"}]:
            if step["type"] != "BertPreTokenizer":
                _lacks(f"WordPiece after the pre-tokenizer {step['type']}")
        switches = {
            "clean": "clean_text",
            "isolate_chinese": "handle_chinese_chars",
            "lower": "lowercase",
        }
        bert = self.normalizers[0] if self.normalizers else dict.fromkeys(switches.values(), False)
        _allow(bert, "BertNormalizer", *switches.values(), "strip_accents")
        return {
            "tokens": by_id(self.model["vocab"], ""),
            "unknown": self.model["unk_token"],
            "prefix": self.model["continuing_subword_prefix"],
            "max_word_length": self.model["max_input_chars_per_word"],
            "strip_accents": bert.get("strip_accents"),
            **{ours: bert[theirs] for ours, theirs in switches.items()},
            **self._extra(),
        }

    def byte_pairs(self) -> Json:
        self._expect_model("BPE")
        for step in self.normalizers:
            _lacks(f"the normalizer {step['type']}")
        split = self._split_rule()
        # Every byte is a token, so nothing is ever unknown.
        settings = "vocab", "merges", "byte_level", "ignore_merges", "unk_token", "fuse_unk"
        _allow(self.model, "BPE", *settings)
        return {
            **byte_level(self.model["vocab"], [pair_of(merge) for merge in self.model["merges"]]),
            "split": split,
            "ignore_merges": self.model.get("ignore_merges", False),
            **self._extra(),
        }

    def _expect_model(self, wanted: str) -> None:
        # Early files do not name their model.
        telling = {"merges": "BPE", "max_input_chars_per_word": "WordPiece", "unk_id": "Unigram"}
        guesses = [name for key, name in telling.items() if key in self.model]
        found = self.model.get("type") or [*guesses, "WordLevel"][0]
        if other := {"BPE": "BpeTokenizer", "WordPiece": "Vocabulary"}.get(found):
            if found != wanted:
                raise ValueError(f"its model is {found}, so load it as a {other}")
        else:
            _lacks(f"the model {found}")

    def _split_rule(self) -> str:
        rules = []
        is_byte_level = self.model.get("byte_level", False)
        for step in self.splitters:
            if step["type"] == "ByteLevel" and not is_byte_level:
                _allow(step, "ByteLevel", "trim_offsets", "use_regex")
                rules += ["gpt2"] * step.get("use_regex", True)
                is_byte_level = True
            elif step["type"] == "Split" and is_byte_level == self.model.get("byte_level", False):
                _allow(step, "Split", "pattern", "behavior")
                pattern = step["pattern"].get("Regex")
                pattern = pattern["pattern"] if isinstance(pattern, dict) else pattern
                if pattern not in SPLIT_PATTERNS:
                    _lacks(f"the pre-tokenizer Split by {step['pattern']}")
                if step.get("behavior", "Isolated") != "Isolated":
                    _lacks(f"the pre-tokenizer Split with the behavior {step['behavior']}")
                rules.append(SPLIT_PATTERNS[pattern])
            else:
                _lacks(f"the pre-tokenizer {step['type']}")
        if not is_byte_level:
            _lacks("ids from BPE with no ByteLevel step")
        if len(rules) != 1:
            _lacks(f"a pre-tokenizer with {len(rules)} split patterns")
        return rules[0]

    def _extra(self) -> Json:
        before: list[int] = []
        after: list[int] = []
        for step in _steps(self.content.get("post_processor")):
            if step["type"] == "ByteLevel":
                continue
            if before or after:
                _lacks(f"a second post-processor, {step['type']}")
            if step["type"] in ("BertProcessing", "RobertaProcessing"):
                before, after = [step["cls"][1]], [step["sep"][1]]
            elif step["type"] == "TemplateProcessing":
                before, after = self._template(step)
            else:
                _lacks(f"the post-processor {step['type']}")
        added = list(self._added_tokens())
        pads = [token.id for token in added if token.text in ("[PAD]", "<pad>")]
        return {
            "added_tokens": added,
            "before": before,
            "after": after,
            "pad_id": (self.content.get("padding") or {}).get("pad_id", [*pads, 0][0]),
        }

    def _template(self, step: Json) -> tuple[list[int], list[int]]:
        sides: list[list[int]] = [[]]
        for item in step["single"]:
            if "Sequence" in item or "seq" in item:
                sides.append([])
            elif "SpecialToken" in item:
                sides[-1] += step["special_tokens"][item["SpecialToken"]["id"]]["ids"]
            else:
                sides[-1] += item["ids"]
        if len(sides) != 2:
            _lacks("a TemplateProcessing that does not hold the text once")
        return sides[0], sides[1]

    def _added_tokens(self) -> Iterator[AddedToken]:
        tokens = self.content.get("added_tokens") or []
        raw = [token["content"] for token in tokens if not token.get("normalized")]
        # As in tokenizers, an id is the vocabulary's or else the next, whatever the file says.
        ids = dict(self.model["vocab"])
        lowers = any(step["lowercase"] for step in self.normalizers)
        spellings: dict[str, int] = {}
        for token in tokens:
            text = token["content"]
            number = ids.setdefault(text, len(ids))
            plain = "id", "content", "special", "normalized"
            steps = [key for key, value in token.items() if value and key not in plain]
            if is_normalized := token.get("normalized", False):
                text = text.lower() if lowers else text
                if self.normalizers and not all("!" <= c <= "~" for c in token["content"]):
                    steps.append("normalizing a token with whitespace or more than ASCII")
                if spellings.setdefault(text, number) != number or any(
                    _may_overlap(text, it) or _may_overlap(it, text) for it in raw
                ):
                    steps.append("a choice between tokens that overlap once normalized")
            special = token.get("special", False)
            if steps and not special:
                _lacks(f"{' and '.join(steps)}, for the token {token['content']}")
            yield AddedToken(text, number, special, is_normalized, " and ".join(steps))
