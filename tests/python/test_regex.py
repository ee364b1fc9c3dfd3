"""Matches and groups, against Polars, whose engine is Rust's."""

# ruff: noqa: RUF001

import itertools
import os
import random
import re
import string

import pyarrow as pa
import pytest

import steppe
from steppe import strings
from texts import LAYOUTS, UNICODE, lay_out, random_rows

# STEPPE_REGEX_EFFORT=20 tries twenty times the random patterns, and small ones of one more term.
EFFORT = int(os.environ.get("STEPPE_REGEX_EFFORT", "1"))


def values(result):
    if isinstance(result, steppe.Table):
        table = pa.table(result)
        table.validate(full=True)
        return table.to_pydict()
    column = pa.chunked_array(result)
    column.validate(full=True)
    return column.to_pylist()


class Sample:
    """The same rows in Steppe and in Polars."""

    def __init__(self, rows, device, layout="string"):
        polars = pytest.importorskip("polars")
        self.column = lay_out(rows, layout, device)
        self.polars = polars.Series(rows, dtype=polars.String).str

    def check_groups(self, pattern):
        """Shows where every match is, and each of its groups."""
        groups = range(len(strings.Regex(pattern).group_names) + 1)
        template = "<" + "|".join(f"${{{group}}}" for group in groups) + ">"
        actual = values(strings.replace_with_backrefs(self.column, pattern, template))
        # The wrapping keeps Polars from taking the pattern for a literal.
        assert actual == self.polars.replace_all(f"(?:{pattern})", template).to_list(), pattern

    def check_all(self, pattern):
        self.check_groups(pattern)
        column, polars, wrapped = self.column, self.polars, f"(?:{pattern})"
        for function, expected in [
            (strings.contains_re, polars.contains(pattern)),
            (strings.matches_re, polars.contains(rf"\A{wrapped}")),
            (strings.count_re, polars.count_matches(pattern)),
            (strings.find_all, polars.extract_all(pattern)),
            (strings.split_record_re, polars.replace_all(wrapped, "✂").str.split("✂")),
        ]:
            assert values(function(column, pattern)) == expected.to_list(), (function, pattern)
        first = polars.replace(wrapped, r"\1$$").to_list()
        assert values(strings.replace_re(column, pattern, r"\1$", 1)) == first, pattern
        if strings.Regex(pattern).group_names:
            groups = polars.extract_groups(pattern).struct.unnest().to_dict(as_series=False)
            assert values(strings.extract(column, pattern)) == groups, pattern


@pytest.mark.parametrize(
    ("function", "arguments", "rows", "expected"),
    [
        ("replace_re", ["z*", "-"], ["é😀", "bzzc", ""], ["-é-😀-", "-b-c-", "-"]),
        ("contains_re", ["(?:^)+(?:j?)+k"], ["kkk", "", None], [True, False, None]),
        ("count_re", [r"\b"], ["up_to é1"], [4]),
        ("contains_re", ["o$"], ["go\n", "go"], [False, True]),
        ("find_all", ["[^q]+"], ["p\nq"], [["p\n"]]),
        ("count_re", ["^o"], ["ooo"], [1]),
        ("contains_re", ["(?:n+)+y"], ["n" * 5000], [False]),
        ("count_re", [r"\w+"], ["नमस्ते दुनिया"], [2]),
        ("contains_re", [""], ["", "a"], [True, True]),
        ("matches_re", ["(?m)^b"], ["a\nb", "ba"], [False, True]),
        ("replace_re", ["x*", "-", 0], ["axb", ""], ["axb", ""]),
        ("replace_re", ["x*", "-", 2], ["axb", "a", ""], ["-a-b", "-a-", "-"]),
        ("replace_re", [r"a\.", "", 1], ["a.a.", "ab"], ["a.", "ab"]),
        ("split_record_re", ["(,) *", 1], ["a, b,c", ",", ""], [["a", "b,c"], ["", ""], [""]]),
        ("split_re", [" +"], ["a  b", "c", None], {"0": ["a", "c", None], "1": ["b", None, None]}),
        (
            "extract",
            ["(?P<k>a)|(b*)"],
            ["a", "c", ""],
            {"k": ["a", None, None], "2": [None, "", ""]},
        ),
        ("replace_with_backrefs", ["(?<n>a)(x)?", r"\0${n}\2\\\${1}$"], ["ab"], [r"aa\${1}$b"]),
        ("replace_with_backrefs", ["(.)" * 10, r"\100\1"], ["abcdefghij"], ["j0a"]),
        ("contains_any", [["a.", "é("]], ["ab", "a.", "é(", None], [False, True, True, None]),
        ("contains_any", [[]], ["a", ""], [False, False]),
        ("contains_any", [["b", ""]], ["a", ""], [True, True]),
    ],
)
def test_known_cases(device, function, arguments, rows, expected):
    for layout in ("string", "sliced_string"):
        result = getattr(strings, function)(lay_out(rows, layout, device), *arguments)
        assert values(result) == expected


def small_patterns(size):
    """All that have `size` characters, assertions and operators."""
    if size == 1:
        return ["a", "é", ".", "", "^", "$", r"\b"]
    found = [
        f"({part}){repeat}" for part in small_patterns(size - 1) for repeat in ("*", "+", "?", "*?")
    ]
    for left in range(1, size - 1):
        for a, b in itertools.product(small_patterns(left), small_patterns(size - 1 - left)):
            found += [f"{a}{b}", f"(?:{a}|{b})"]
    return found


def test_every_small_pattern_on_every_small_string(device):
    # The emulator plays each lane by itself.
    size = (3 if device.startswith("emulated") else 4) + (EFFORT > 1)
    rows = ["".join(row) for n in range(size + 1) for row in itertools.product("aé ", repeat=n)]
    sample = Sample(rows, device)
    for pattern in dict.fromkeys(p for n in range(1, size + 1) for p in small_patterns(n)):
        sample.check_groups(pattern)


ATOMS = [*"aabbé .", "[^a]", "[a-é]", r"\w", r"\W", r"\d", r"\s", "(?i:É)", "(?s:.)", "..."]
ASSERTIONS = ["", "^", "$", r"\b", r"\B", "(?m:^)", "(?m:$)"]
REPEATS = ["*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}"]


def random_pattern(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS if rng.random() < 0.8 else ASSERTIONS)
    a, b = (random_pattern(rng, rng.randrange(depth)) for _ in range(2))
    # Rust hoists what all branches start with, which reorders them if it can match in two ways. A
    # group around one prevents that.
    return rng.choice([a + b, a + b, f"(?:{a}|({b}))", f"({a}){rng.choice(REPEATS)}{b}"])


def test_random_patterns(device):
    rng = random.Random(6)
    for _ in range(EFFORT * (3 if device.startswith("emulated") else 30)):
        alphabet = rng.choice([[*"aaab"], [*"abé É\n٣😀"], [*"ab ", "a" * 70]])
        sample = Sample(random_rows(rng, alphabet, 700), device, "sliced_string")
        for _ in range(4):
            sample.check_all(random_pattern(rng, 7))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(device, layout):
    rows = random_rows(random.Random(layout), UNICODE, 300)
    Sample(rows * 2, device, layout).check_all(r"(\w)(\w*)|\b")


@pytest.mark.parametrize("pattern", ['"([^"]*)"', "(aa)*b", "(.*a)|b", "(.{20})b", "ab"])
def test_awkward_patterns_on_one_long_row(device, pattern):
    rng = random.Random(pattern)
    size = 1500 if "emulated:0" in steppe.devices() else 300_000
    runs = [rng.choice('ab"é') * rng.choice([1, 2, 3, size // 10]) for _ in range(40)]
    Sample(["".join(runs)], device).check_all(pattern)


@pytest.mark.parametrize(
    ("letters", "lengths"),
    [("abcdefghijké", (3, 9)), (string.ascii_lowercase + string.digits, (24, 24))],
    ids=["short", "long"],
)
def test_five_thousand_words(device, letters, lengths):
    if lengths[1] > 9 and "emulated:0" in steppe.devices():
        pytest.skip("shrunk tables are too small for any list")
    rng = random.Random(5)
    words = ["".join(rng.choices(letters, k=rng.randint(*lengths))) for _ in range(5000)]
    rows = [" ".join(rng.choice(words)[rng.randrange(2) :] for _ in range(3)) for _ in range(4)]
    sample = Sample(rows, device)
    expected = [any(word in row for word in words) for row in rows]
    assert values(strings.contains_any(sample.column, words)) == expected
    pattern = rf"(?i)\b(?:{'|'.join(words).upper()})\b"
    expected = sample.polars.extract_all(pattern).to_list()
    assert any(expected)
    assert values(strings.find_all(sample.column, pattern)) == expected


@pytest.mark.parametrize("pattern", [r"\w+", r"\W\d?", r"\s+\S", r"\b\D", r"(?i)[^\W]s"])
def test_ascii_classes_are_those_of_re2(device, pattern):
    duckdb = pytest.importorskip("duckdb")
    rows = [row or "" for row in random_rows(random.Random(1), [*"asS_9 \t\v\n\xa0é٣ſ\u212a"], 400)]
    query = duckdb.from_arrow(pa.table({"row": rows})).select(
        f"regexp_replace(row, '{pattern}', '-', 'g')"
    )
    result = strings.replace_re(
        lay_out(rows, "string", device), strings.Regex(pattern, ascii=True), "-"
    )
    assert values(result) == [replaced for (replaced,) in query.fetchall()]


@pytest.mark.parametrize("pattern", ["a$", r"a+$\n?", r"\n$", r"(?s:.+?)$", r"a$|(?m:b$)"])
def test_dollar_newline_is_that_of_python(device, pattern):
    rows = ["".join(row) for n in range(5) for row in itertools.product("ab\n", repeat=n)]
    compiled = strings.Regex(pattern, dollar_newline=True)
    result = strings.find_all(lay_out(rows, "string", device), compiled)
    assert values(result) == [re.findall(pattern, row) for row in rows]
