"""The functions that work row by row, against Python's own."""

import functools
import random
import sys
import textwrap
import unicodedata

import pyarrow as pa
import pytest

import steppe
import texts
from steppe import strings
from string_calls import (
    PER_ROW,
    PIECE,
    SIDES,
    TYPES,
    TYPICAL,
    VARIANTS,
    pattern,
    random_calls,
    searches,
)
from string_oracle import ORACLES, Call, arrow, assert_rows
from texts import LAYOUTS, lay_out, random_rows

# Builds with the emulator shrink their tiles, so that a few kilobytes cross every seam.
HAS_SMALL_TILES = any(name.startswith("emulated") for name in steppe.devices())
full_size = pytest.mark.skipif(HAS_SMALL_TILES, reason="too slow with small tiles")


def each_of(calls):
    return pytest.mark.parametrize("call", calls, ids=repr)


@pytest.mark.parametrize(
    ("call", "rows", "expected"),
    [
        (Call("to_upper"), ["maß", "ﬂy", "ǰ"], ["MASS", "FLY", "J\u030c"]),
        (Call("title"), ["ßo ǆem", "ﬁn", "they're n2v"], ["Sso ǅem", "Fin", "They'Re N2V"]),
        (Call("to_lower"), ["ΟΔΟΣ Σ", "İ"], ["οδος \u03c3", "i\u0307"]),
        (Call("swapcase"), ["𐐀𐐩a"], ["𐐨𐐁A"]),
        (Call("find", "x"), ["€😀x", "€", None], [2, -1, None]),
        (Call("split_record", "::"), [":::::", "a:", ":b"], [["", "", ":"], ["a:"], [":b"]]),
        (Call("rsplit_record", "aa"), ["aaa", ""], [["a", ""], [""]]),
        (Call("replace", "ö", "oe"), ["ööö", "öaö"], ["oeoeoe", "oeaoe"]),
        (Call("replace", "", "-"), ["é1", ""], ["-é-1-", "-"]),
        (Call("slice_strings", 1, None, 2), ["añb😀c", "a"], ["ñ😀", ""]),
        (Call("pad", 3, "left", "·"), ["né", "😀"], ["·né", "··😀"]),
        (Call("like", "x_é%"), ["x\né\n", "x😀é", "xé"], [True, True, False]),
        (Call("zfill", 4), ["-1", "+", "a-", "--1"], ["-001", "+000", "00a-", "-0-1"]),
    ],
    ids=lambda value: repr(value) if isinstance(value, Call) else "",
)
def test_known_pitfalls(device, call, rows, expected):
    for layout in ("string", "sliced_string"):
        assert arrow(call.check(rows, device, layout)).to_pylist() == expected


def test_every_oracle_has_a_typical_call():
    assert sorted(call.name for call in TYPICAL) == sorted(ORACLES)


@each_of([*TYPICAL, *PER_ROW, *VARIANTS])
def test_random_text(device, rng, call):
    rows = random_rows(rng, texts.UNICODE, 3000) + random_rows(rng, texts.ASCII, 2000)
    call.check(rows, device, rng.choice(LAYOUTS), rng.random())


@pytest.mark.parametrize(
    "letters", ["ab", "aaaaaab", "a  ", "aé😀 ", "ééé€", "aΣ'\u3000"], ids=ascii
)
def test_random_arguments(device, rng, letters):
    rows = random_rows(rng, letters, 2500)
    for call in random_calls(rng, letters):
        call.check(rows, device, rng.choice(LAYOUTS), rng.random())


@each_of([*TYPICAL, *PER_ROW])
def test_text_without_nulls_and_with_little_ascii(device, rng, call):
    rows = [row for row in random_rows(rng, texts.WIDE, 2500) if row]
    call.check(rows, device, "unaligned", rng.random())


@each_of(TYPICAL)
def test_layouts_give_the_same_rows_and_keep_large_offsets(device, rng, call):
    rows = random_rows(rng, texts.UNICODE, 200)
    for layout in LAYOUTS:
        result = call.check(rows, device, layout)
        type_ = pa.array(result[0] if isinstance(result, steppe.Table) else result).type
        type_ = getattr(type_, "value_type", type_)
        text_type = pa.large_string() if "large" in layout else pa.string()
        assert type_ in (pa.bool_(), pa.int32(), text_type), layout


@each_of([*TYPICAL, *PER_ROW])
def test_columns_with_no_text(device, rng, call):
    for rows in ([], [None] * 70, [""], [""] * 700 + ["a é"] + [None, ""] * 300):
        call.check(rows, device, rng.choice(LAYOUTS))


@each_of([*TYPICAL, *PER_ROW, Call("slice_strings", None, None, -2), Call("replace", "", "-")])
def test_invalid_rows_harm_no_others(device, rng, call):
    scraps = [
        b"\x80",
        b"\xbf" * 5,
        b"\xc3",
        b"\xe2\x82",
        b"\xf0",
        b"\xf0\x9f\x98",
        b"\xff",
        b"\xce",
    ]
    scraps += [b"\xa3", b"\xed\xa0\x80", b"\xf7\xbf\xbf\xbf", b"\xc0\x80", b"a", b"A", b" ", b", "]
    rows = [b"\x80\x80"]
    for _ in range(60):
        rows.append(texts.random_text(rng, texts.UNICODE, rng.choice([0, 1, 4, 20])))
        rows.extend(b"".join(rng.choices(scraps, k=k)) for k in rng.sample([1, 1, 2, 9], 2))
    rows += [b"\x80" * 700, "Σa b", b"\xf0" * 700, "", "aΣ", b"\xf0"]
    call.check(rows, device, rng.choice(["unaligned", "sliced_string"]), rng.random())


@pytest.mark.parametrize("layout", [*texts.BINARY_LAYOUTS, "unaligned", "dictionary"])
def test_validation_and_repair_follow_pythons_decoder(device, rng, layout):
    edges = bytes.fromhex(
        "00 41 7f 80 8f 90 9f a0 bf c0 c1 c2 df e0 e1 ec ed ee ef f0 f1 f3 f4 f5 ff"
    )
    rows = [bytes(rng.choices(edges, k=rng.randint(1, 5))) for _ in range(600)]
    rows += [bytes([lead, second, 0x80, 0x80]) for lead in edges[9:] for second in edges[3:9]]
    for text in random_rows(rng, texts.WIDE, 2000):
        whole = text and text.encode()
        cut = rng.randint(0, len(whole or b""))
        rows += [whole, whole[:cut], whole[cut:]] if whole else [None]
    rows.append(bytes(rng.choices(edges, k=1500)))

    column = lay_out(rows, layout, device)
    repaired = [None if row is None else row.decode(errors="replace") for row in rows]
    is_valid = [row and row == text.encode() for row, text in zip(rows, repaired, strict=True)]
    is_valid = [True if flag == b"" else flag for flag in is_valid]
    assert_rows(arrow(strings.repair_utf8(column)).to_pylist(), repaired, rows)
    assert_rows(arrow(strings.is_valid_utf8(column)).to_pylist(), is_valid, rows)


@each_of([*map(Call, ["to_lower", "swapcase", "capitalize", "title"]), Call("capitalize", " '")])
def test_sigma_sees_past_any_run_of_ignorable_characters(device, rng, call):
    rows = random_rows(rng, texts.GREEK, 2500)
    for run in ("'" * 600, "\u0301\U000e0100" * 110):
        rows += [f"aΣ{run}", f"b{run}Σ", f"{run}Σ", f"aΣ{run}b", f"a {run}Σ", "a", "Σ", "aΣ", "b"]
    call.check(rows, device)


@each_of(
    [
        Call("is_title"),
        Call("all_characters_of_type", ["alpha", "space"]),
        Call("all_characters_of_type", "decimal", "numeric"),
    ]
)
def test_one_character_decides_a_long_row(device, rng, call):
    titled = [text and text.title() for text in random_rows(rng, texts.UNICODE, 1500)]
    words = "Ab Éж ǅa " * 70
    places = [0, 1, len(words), *rng.sample(range(len(words)), 2)]
    spoilt = [words[:i] + odd + words[i:] for i in places for odd in ("B", "1")]
    call.check([*titled, words, *spoilt, " " * 900, " " * 900 + "A", f"1{words}½"], device)


@pytest.mark.parametrize(
    "needle", ["aa", "aba", "aabaa", "é😀é", "a" * 40, "ab" * 200 + "a"], ids=len
)
def test_needles_that_overlap_themselves(device, rng, needle):
    rows = random_rows(rng, texts.BINARY if needle.isascii() else texts.PERIODIC, 1200)
    periodic = "a" * 901 if "b" not in needle and needle.isascii() else needle[:-1] * 300
    rows += [needle[:-1], needle[-1:], needle, periodic[:1300], "b" + periodic[:700] + "b"]
    for call in searches(needle):
        call.check(rows, device)


@pytest.mark.parametrize("size", [17, 70, 600])
def test_long_needles_match_whole_and_within_one_row(device, rng, size):
    needle = texts.random_text(rng, [*"abcdé😀"], size)
    near_misses = [
        needle[:i] + "x" + needle[i + 1 :] for i in (0, len(needle) // 2, len(needle) - 1)
    ]
    rows = [needle[:5], needle[5:], *near_misses, needle, f"é{needle}-{needle}{needle}"]
    for call in [*searches(needle), Call("starts_with", needle)]:
        call.check(rows, device)


@each_of([Call("find", PIECE), Call("rfind", PIECE), Call("replace", PIECE, "-")])
def test_needles_of_each_row_that_overlap_themselves(device, rng, call):
    rows = [*random_rows(rng, texts.BINARY, 2500), *["a" * 333, "ab" * 300] * 3]
    call.check(rows, device, seed=rng.random())


@each_of(
    [
        Call("find_multiple", ["aab", "aaaaaaaaa", "ba", "a" * 40, "éa"]),
        Call("replace_multiple", ["aaab", "a" * 7, "aa", "ab"], ["1", "", "<2>", "€€"]),
        Call("replace_multiple", ["a" * 35 + "b", "abab", "aaa", "b"], ["-"]),
        *(Call("like", form) for form in ("%aa_aaaa%", "%a_b%aa", "%aba_a%a_a", "%aé__a%")),
        Call("replace", PIECE, PIECE),
    ]
)
def test_runs_that_go_on_from_row_to_row(device, rng, call):
    units = ["a", "a", "a", "ab", "aé"]
    rows = [rng.choice(units) * rng.randint(0, 45) + rng.choice(["", "", "b"]) for _ in range(150)]
    call.check(rows, device, "unaligned", rng.random())


@pytest.mark.parametrize("width", [1, 3, 4, 20, 33, 64, 257, 1500])
def test_wrap_on_periodic_text_whose_breaks_never_fall_into_step(device, width):
    rows = ["a " * 1200, "abc é😀 " * 150, "x" * 600 + " y z" + " " * 700 + "w", " " * 500]
    Call("wrap", width).check(rows, device)


@each_of(
    [
        *(Call("strip", side) for side in SIDES),
        *(Call(name, None, 1) for name in ("split_record", "rsplit_record")),
    ]
)
def test_long_runs_of_whitespace(device, rng, call):
    run = texts.random_text(rng, texts.WHITESPACE, 700)
    call.check([run, f"{run}a{run}", "b", f"a{run}b{run}c", run + "é", ""], device)


@each_of(
    [
        Call("pad", 1501, "both", "€"),
        Call("zfill", 1200),
        Call("repeat_strings", 700),
        Call("replace", "", "é" * 333),
    ]
)
def test_results_far_longer_than_their_rows(device, call):
    call.check(["", "-é", None, "a", "+ab"], device)


def test_like_oracle_agrees_with_duckdb(rng):
    duckdb = pytest.importorskip("duckdb")
    rows = [texts.random_text(rng, [*"aab%_!é😀\n"], 9) for _ in range(500)]
    patterns = [pattern(rng, row) for row in rows]
    cursor = duckdb.from_arrow(pa.table({"r": rows, "p": patterns})).select("r like p escape '!'")
    assert cursor.fetchall() == [
        (ORACLES["like"](*pair, "!"),) for pair in zip(rows, patterns, strict=True)
    ]


@functools.cache
def large_rows():
    rng = random.Random(1)
    return random_rows(rng, texts.UNICODE, 300_000) + random_rows(rng, texts.ASCII, 300_000)


@full_size
@each_of([*TYPICAL, *PER_ROW])
def test_text_of_many_full_size_tiles(device, call):
    call.check(large_rows(), device)


@full_size
@pytest.mark.skipif(unicodedata.unidata_version != "15.0.0", reason="Python has another Unicode")
def test_every_code_point(device):
    characters = [chr(c) for c in range(sys.maxunicode + 1) if not 0xD800 <= c < 0xE000]

    def check(function, oracle, form="{}"):
        rows = list(map(form.format, characters))
        result = function(steppe.to_device(pa.array(rows), device))
        assert_rows(arrow(result).to_pylist(), list(map(oracle, rows)), rows)

    for name in ("to_upper", "swapcase", "is_title", "strip"):
        check(getattr(strings, name), str.strip if name == "strip" else ORACLES[name])
    # A sigma shows whether its neighbour is cased, case-ignorable or neither.
    check(strings.to_lower, str.lower, "a{0}Σ {0}Σ")
    check(strings.title, str.title, "{0}a{0}")
    for name in TYPES:
        function = functools.partial(strings.all_characters_of_type, types=name)
        check(function, getattr(str, f"is{name}"))


@pytest.mark.parametrize("width", [5, 20, 300])
def test_words_without_characters_under_a_null_harm_no_other_row(device, width):
    garbage, row = b"\x80 " * 20_001, "to be or not " * 50
    offsets = pa.array([0, len(garbage), len(garbage) + len(row)], pa.int32()).buffers()[1]
    buffers = [pa.py_buffer(b"\x02"), offsets, pa.py_buffer(garbage + row.encode())]
    column = steppe.to_device(pa.Array.from_buffers(pa.string(), 2, buffers), device)
    expected = textwrap.fill(row, width)
    assert pa.array(steppe.to_host(strings.wrap(column, width))).to_pylist() == [None, expected]


@pytest.mark.parametrize("per_row", ["target", "replacement"])
def test_a_null_argument_makes_no_output(device, per_row):
    column = steppe.to_device(pa.array(["a" * 1000, "ab"]), device)
    arguments = {"target": "a", "replacement": "y" * 100}
    arguments[per_row] = steppe.to_device(pa.array([None, arguments[per_row]]), device)
    result = pa.array(steppe.to_host(strings.replace(column, **arguments)))
    assert result.to_pylist() == [None, "y" * 100 + "b"]
    assert result.buffers()[2].size <= 1101


@pytest.mark.parametrize("long_one_occurs", [False, True])
def test_one_long_target_among_overlapping_short_ones(device, long_one_occurs):
    long = "b" * 700
    row = "a" * 3001 + (long if long_one_occurs else "b") + "a" * 3000
    column = steppe.to_device(pa.array([row]), device)
    result = steppe.to_host(strings.replace_multiple(column, ["aa", long], ["x", "y"]))
    assert pa.array(result).to_pylist() == [row.replace("aa", "x").replace(long, "y")]


@full_size
def test_a_small_result_of_a_huge_dictionary_has_small_offsets(device):
    count = 2100
    column = pa.DictionaryArray.from_arrays([0] * count, ["x" * 2**20])
    stops = steppe.to_device(pa.array([1] * count), device)
    result = strings.slice_strings(steppe.to_device(column, device), 0, stops)
    assert pa.array(steppe.to_host(result)) == pa.array(["x"] * count, pa.string())
