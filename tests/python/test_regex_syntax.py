"""What patterns and templates mean, and which are refused."""

# ruff: noqa: RUF001

import pickle
import re

import pyarrow as pa
import pytest

from steppe import strings
from steppe.strings import Regex

TEXT = "Ab_9 \t\n\v-]^{2}.\\\0\a*éÉß ẞſK\u212aσςΣ αЖ中٣²😀𐐀𐐨 aab{,1} x{"


def found(pattern):
    return pa.array(strings.find_all(pa.array([TEXT]), pattern))[0].as_py()


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"\d+", r"\D+", r"\s+", r"\S+", r"\w+", r"\W+", r"[\d\s]+", r"[^\W\d]+", ".+", "(?s).+"),
        *(r"\pL+", r"\PL+", r"\p{Lu}", r"\p{Greek}+", r"\P{Han}+", r"[\p{Nd}\p{So}]", r"\p{Any}"),
        *("[[:alpha:]]+", "[[:^alnum:]]+", "[[:punct:][:space:]]+", "[[:cntrl:][:xdigit:]]"),
        *("[]a]", "[^]a]+", "[a-]", "[-^]", r"[\]\\]", r"[\x00-\x{9}]", "[α-ω😀-😎]"),
        *("(?i)k", "(?i)σ", "(?i)ß", "(?i)[r-t]", "(?i)[^é]+", r"(?i)\p{Lu}+", "(?i)𐐨"),
        *("(?i:a)b", "(?i)a(?-i)b", "(a(?i))B", "x(?i)y|A", "(?U)a+", "(?U)a+?", "(?m)^.|.$"),
        *(r"\a\*", r"\t\n\v", r"\x41", r"\x{1F600}", r"\A.", r".\z", r"\.\\", "a{2}", "a{0}b"),
    ],
)
def test_means_what_it_does_in_polars(pattern):
    polars = pytest.importorskip("polars")
    assert found(pattern) == polars.Series([TEXT]).str.extract_all(pattern)[0].to_list()


@pytest.mark.parametrize(
    "pattern",
    [r"\Q]^{2}.\\E", r"\Qa\E+", r"\Q.", r"\0\07", r"\101", "b{,1}", "x{", r"\p{^L}+", "[[a]"],
)
def test_means_what_it_does_in_re2(pattern):
    duckdb = pytest.importorskip("duckdb")
    [(expected,)] = duckdb.execute("select regexp_extract_all(?, ?)", [TEXT, pattern]).fetchall()
    assert expected
    assert found(pattern) == expected


@pytest.mark.parametrize(
    ("flag", "inline"), [("ignore_case", "(?i)"), ("multiline", "(?m)"), ("dot_all", "(?s)")]
)
def test_flags_are_the_inline_ones(flag, inline):
    pattern = "a.|\t.|^\v"
    assert found(Regex(pattern, **{flag: True})) == found(inline + pattern) != found(pattern)


@pytest.mark.parametrize(
    ("pattern", "reason", "position"),
    [
        (r"(é)\1", "back-reference", 3),
        ("(?P<a>x)(?P=a)", "back-reference", 8),
        ("a(?=b)", "look-around", 1),
        ("(?<!b)a", "look-around", 0),
        ("a(b", "unclosed parenthesis", 1),
        ("a(?i", "unclosed parenthesis", 1),
        ("ab)", "unopened parenthesis", 2),
        ("é[a", "unclosed bracket", 1),
        ("[]", "unclosed bracket", 0),
        ("[ab-a]", "wrong order", 2),
        ("a{3,2}", "wrong order", 1),
        ("*a", "nothing to repeat", 0),
        ("a**", "nothing to repeat", 2),
        ("a++", "nothing to repeat", 2),
        ("a|{2}", "nothing to repeat", 2),
        ("a\\", "backslash at the end", 1),
        (r"a\y", "unknown escape", 1),
        (r"\x4", "hexadecimal", 0),
        (r"\x{110000}", "hexadecimal", 0),
        (r"a\p{Klingon}", "unknown Unicode class", 1),
        (r"\p", "unknown Unicode class", 0),
        ("[[:word:][:bird:]]", "unknown class", 9),
        ("(?x)a", "unknown flag", 2),
        ("(?i-)a", "unknown flag", 4),
        ("(?P<1>a)", "bad group name", 4),
        ("(?<a>b)(?<a>c)", "repeated group name", 10),
        ("a{1001}", "above 1000", 1),
        ("a{99999999999999999999}", "above 1000", 1),
        ("b(a{1000}){1000}", "too many terms", 10),
        ("((){1000}){1000}", "too many terms", 10),
        pytest.param("(" * 100_000, "nested", 250, id="deep"),
        pytest.param("a" * (2**20 + 1), "1 MiB", 2**20, id="long"),
    ],
)
def test_errors_point_at_the_fault(pattern, reason, position):
    with pytest.raises(ValueError, match=rf"^count_re: .*{reason}.* at position {position}\b"):
        strings.count_re(pa.array(["a"]), pattern)


@pytest.mark.parametrize(
    "pattern",
    [
        "(?:a?b?c?){1000}",
        "".join(rf"[\w{chr(0x3000 + i)}]" for i in range(1000)),
        "".join(f"[^{chr(0x4E00 + i)}]" for i in range(3000)),
    ],
    ids=["transitions", "ranges", "overlaps"],
)
def test_work_that_grows_faster_than_the_pattern_is_limited(pattern):
    with pytest.raises(ValueError, match=r"too many .* at position"):
        Regex(pattern)


@pytest.mark.parametrize("written", [r"[\w[:punct:]]", r"[\]\w]", r"[]\w]", r"[^]\W]"])
def test_a_class_that_is_written_again_counts_once(written):
    assert found(f"{written}x" * 600 + "|b_") == ["b_"]


def test_patterns_within_the_limits_work():
    assert found("(" * 250 + "b_" + ")" * 250) == ["b_"]
    assert found("|".join(rf"{i}\w[\w ]" for i in range(10, 3000)) + "|b_") == ["b_"]


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        ("replace_with_backrefs", ["(a)", r"\2"], ValueError, "group '2'"),
        ("replace_with_backrefs", ["(a)", "${b}"], ValueError, "group 'b'"),
        ("replace_with_backrefs", ["(a)", "${1"], ValueError, "no }"),
        ("replace_with_backrefs", ["(a)", r"\n"], ValueError, "backslash"),
        ("replace_with_backrefs", ["(a)", "\\"], ValueError, "backslash"),
        ("replace_re", ["a", "b", -1], ValueError, "max_count"),
        ("split_re", ["a+", -1], ValueError, "maxsplit"),
        ("extract", ["a"], ValueError, "no groups"),
        ("contains_any", [["a" * 2**20, "b"]], ValueError, "too many"),
        ("contains_any", ["ab"], TypeError, "literals"),
        ("contains_re", [re.compile("a")], TypeError, "a str or a Regex"),
    ],
)
def test_bad_arguments(function, arguments, error, message):
    with pytest.raises(error, match=f"^{function}: .*{message}"):
        getattr(strings, function)(pa.array(["a"]), *arguments)


def test_the_input_must_be_text():
    with pytest.raises(TypeError, match=r"^contains_re: .*int64"):
        strings.contains_re(pa.array([1]), "a")


def test_a_regex_is_a_value():
    pattern = Regex(r"(?P<word>é)(\w)?", ignore_case=True, ascii=True)
    copy = pickle.loads(pickle.dumps(pattern))
    assert copy == pattern != Regex(pattern.pattern)
    assert hash(copy) == hash(pattern)
    assert (copy.ignore_case, copy.multiline, copy.group_names) == (True, False, ["word", "2"])
    assert eval(repr(copy)) == pattern
    assert found(copy) == ["é", "É"]
