"""The model tokenisers by their definitions, and small random models for them."""

import re
import unicodedata
from itertools import pairwise

WHITE = "\t-\r \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
CHINESE = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002f800-\U0002fa1f"

_CONTRACTIONS = "'s|'t|'re|'ve|'m|'ll|'d"
_WORDS = rf"(?i:{_CONTRACTIONS})|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}{{1,3}}"
PATTERNS = {
    "gpt2": _CONTRACTIONS + r"| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
    "cl100k": _WORDS + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "llama3": _WORDS + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
}


def split(text, rule):
    """`re` has no \\p, so the classes are spelt out for this text."""
    classes = {
        rf"\p{{{name}}}": usual + "".join({c for c in text if unicodedata.category(c)[0] == name})
        for name, usual in (("L", "a"), ("N", "0"))
    } | {r"\s": WHITE}
    pattern = PATTERNS[rule].replace("$", r"\Z").replace(r"\S", r"[^\s]")
    pattern = re.sub(r"\[.*?]|(\\p\{.}|\\s)", lambda m: f"[{m[1]}]" if m[1] else m[0], pattern)
    return re.findall(re.sub(r"\\p\{.}|\\s", lambda m: classes[m[0]], pattern), text)


def around(tokens, text):
    """Plain stretches, with one of `tokens` between each two."""
    longest_first = "|".join(map(re.escape, sorted(tokens, key=len, reverse=True)))
    return re.split(f"({longest_first})", text) if tokens else [text]


def isolate_punctuation(text):
    def is_punctuation(c):
        return unicodedata.category(c)[0] == "P" or c in "$+<=>^`|~"

    return "".join(f" {c} " if is_punctuation(c) else c for c in text)


def normalize(text, lower, special_tokens=()):
    def plain(part):
        dropped = "Cc", "Cf", "Co"
        part = "".join(c for c in part if c in "\t\n\r" or unicodedata.category(c) not in dropped)
        part = re.sub(f"[{CHINESE}]", r" \g<0> ", re.sub(f"[{WHITE}]", " ", part))
        if lower:
            part = unicodedata.normalize("NFD", part)
            part = "".join(c.lower() for c in part if unicodedata.category(c) != "Mn")
        return isolate_punctuation(part.replace("\ufffd", ""))

    parts = around(special_tokens, text)
    return "".join(f" {part} " if i % 2 else plain(part) for i, part in enumerate(parts))


def word_pieces(word, ids, longest=100):
    found, start = [], 0
    while start < len(word) <= longest:
        prefix = "##" if start else ""
        ends = [end for end in range(start + 1, len(word) + 1) if prefix + word[start:end] in ids]
        if not ends:
            break
        found.append(ids[prefix + word[start : ends[-1]]])
        start = ends[-1]
    return found if start == len(word) else [ids["[UNK]"]]


def subword_tokenize(text, ids, prepare, special_tokens=(), longest=100):
    found = []
    for i, part in enumerate(around(special_tokens, text)):
        if i % 2:
            found.append(ids[part])
            continue
        for word in re.findall(f"[^{WHITE}]+", prepare(part)):
            found += word_pieces(word, ids, longest)
    return found


def merge(parts, rank_of):
    """`rank_of(left, right)` is infinite for a pair that does not merge."""
    parts = list(parts)
    ranks = [rank_of(*pair) for pair in pairwise(parts)]
    while (best := min(ranks, default=float("inf"))) < float("inf"):
        at = ranks.index(best)
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
        first = max(at - 1, 0)
        ranks[first : at + 2] = [rank_of(*pair) for pair in pairwise(parts[first : at + 2])]
    return parts


def listed(merges):
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    return lambda *pair: ranks.get(pair, float("inf"))


def bpe_encode(text, tokenizer, allow_special=False):
    ids = {token: number for number, token in enumerate(tokenizer.tokens)}
    added = {it.text: it.id for it in tokenizer.added_tokens if allow_special or not it.special}
    has_ranks = tokenizer.merges is None
    rank_of = (lambda a, b: ids.get(a + b, float("inf"))) if has_ranks else listed(tokenizer.merges)
    found = []
    for i, part in enumerate(around(added, text)):
        if i % 2:
            found.append(added[part])
            continue
        for piece in map(str.encode, split(part, tokenizer.split)):
            is_whole = (has_ranks or tokenizer.ignore_merges) and piece in ids
            found += map(ids.get, [piece] if is_whole else merge(single_bytes(piece), rank_of))
    return found


def single_bytes(data):
    return [bytes([byte]) for byte in data]


def random_merges(rng, words, count):
    """Each joins two neighbours that the earlier ones leave in one of `words`, lists of parts."""
    merges = []
    for _ in range(count):
        if pairs := list(pairwise(merge(rng.choice(words), listed(merges)))):
            merges.append(rng.choice(pairs))
    return merges


def byte_model(rng, text, count):
    """Tokens and merges. These ignore every split rule, so a missing cut shows in the ids."""
    data = text.encode()
    starts = [rng.randrange(len(data)) for _ in range(count)]
    merges = random_merges(rng, [single_bytes(data[at : at + 12]) for at in starts], count)
    made = (left + right for left, right in merges)
    return list(dict.fromkeys([*single_bytes(range(256)), *made])), merges


def random_vocabulary(rng, text):
    """Parts of the words of `text`, and most of its characters."""
    words = (normalize(text, True) + " " + isolate_punctuation(text)).split()
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    for c in sorted(set("".join(words))):
        tokens += [token for token in (c, "##" + c) if rng.random() < 0.95]
    for word in rng.choices(words, k=150):
        start = rng.choice([0, rng.randrange(len(word))])
        tokens.append("##" * (start > 0) + word[start : start + rng.choice([2, 3, 8, 9, 17, 70])])
    return list(dict.fromkeys(tokens))


def windows(ids, length, stride, before, after):
    """Those of one row, unpadded."""
    room = length - len(before) - len(after)
    starts = range(0, max(len(ids) - stride, 1), room - stride)
    return [[*before, *ids[start : start + room], *after] for start in starts]
