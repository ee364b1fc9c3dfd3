"""The calls that the string tests make, with arguments on both sides of every rule."""

import pyarrow as pa

from string_oracle import Call, Each

MOST, LEAST = 2**63 - 1, -(2**63)
TYPES = ["decimal", "digit", "numeric", "alpha", "space", "upper", "lower"]


def piece(rng, row):
    """Mostly a part of the row, which may be empty, long or at either end."""
    length = rng.choice([0, 1, 1, 2, 3, 9, 40, 700])
    start = rng.choice([0, max(len(row) - length, 0), rng.randint(0, len(row))])
    return row[start : start + length] + rng.choice(["", "", "", "a", "é"])


def short_text(rng, row):
    return rng.choice(["", "-", "é😀", "a" * 21])


def pattern(rng, row):
    """Mostly one that matches, with `!` as its escape."""
    start, stop = sorted(rng.randint(0, len(row)) for _ in range(2))
    parts = [row[:2], row[start : min(stop, start + 30)], row[-2:]]
    marked = ("".join(rng.choice(["_", f"!{c}", f"!{c}"]) for c in part) for part in parts)
    return rng.choice(["%", "%", "%%", "%_", ""]).join(rng.choice([p, p, ""]) for p in marked)


def position(rng, row):
    return rng.choice([rng.randint(-len(row) - 2, len(row) + 2)] * 8 + [MOST, LEAST])


def number(low, high, type_):
    return Each(lambda rng, row: rng.randint(low, high), type_)


PIECE, SHORT_TEXT, POSITION = Each(piece), Each(short_text), Each(position, pa.int64())

# One call of each function.
TYPICAL = [
    *map(Call, ["to_lower", "to_upper", "swapcase", "capitalize", "title", "is_title", "reverse"]),
    *map(Call, ["count_characters", "count_bytes", "strip", "is_valid_utf8", "repair_utf8"]),
    Call("all_characters_of_type", "lower", ["upper", "lower"]),
    Call("filter_characters_of_type", remove="space"),
    Call("find", "a"),
    Call("rfind", ", "),
    Call("contains", "ab"),
    Call("starts_with", "a"),
    Call("ends_with", " "),
    Call("find_multiple", ["ab", "é", "", "a", "ab", "the a"]),
    Call("like", "%a%b_%"),
    Call("repeat_strings", 2),
    Call("slice_strings", 2, -2),
    Call("partition", ", "),
    Call("rpartition", "a"),
    Call("split", " ", 3),
    Call("rsplit", None, 2),
    Call("split_record"),
    Call("rsplit_record", "a", 5),
    Call("pad", 13, "both", "·"),
    Call("zfill", 7),
    Call("translate", {"a": "😀", ",": None, "é": "e", "😀": "\0", "\0": "ж", "e": "a"}),
    Call("filter_characters", [("a", "z"), (" ", " "), ("Σ", "😀")], replacement="?"),
    Call("wrap", 11),
    Call("replace", ", ", " - "),
    Call("replace_multiple", ["ab", "a", "é", "abb", ", "], ["1", "", "😀", "4", "ab"]),
    Call("replace_slice", "***", 2, 6),
]

PER_ROW = [
    *(Call(name, PIECE) for name in ("find", "rfind", "contains", "starts_with", "ends_with")),
    Call("find", PIECE, 2, -1),
    Call("rfind", PIECE, -20, 300),
    Call("like", Each(pattern), "!"),
    Call("repeat_strings", number(-1, 3, pa.int8())),
    Call("zfill", number(0, 40, pa.uint16())),
    Call("slice_strings", POSITION, POSITION),
    Call("slice_strings", number(0, 9, pa.uint64()), None, 3),
    Call("slice_strings", -2, POSITION, -1),
    Call("slice_strings", POSITION, number(-9, 9, pa.int32()), -2),
    Call("replace", PIECE, SHORT_TEXT),
    Call("replace", PIECE, "é", 2),
    Call("replace", "a", SHORT_TEXT),
    Call("replace", "", SHORT_TEXT, 3),
]

BOUNDS = [(1, None), (-7, -1), (5, 3), (40, 900), (-900, -130), (LEAST, MOST), (MOST, LEAST)]
SIDES = ["left", "right", "both"]

VARIANTS = [
    *(Call("capitalize", delimiters) for delimiters in ("", " ", "a'é😀")),
    *(Call("all_characters_of_type", name) for name in ("alpha", ["numeric", "space", "lower"])),
    Call("all_characters_of_type", "decimal", "numeric"),
    Call("filter_characters_of_type", keep=["alpha", "digit"], replacement="é"),
    Call("filter_characters_of_type", remove="upper", replacement="<" * 70),
    *(Call(name, "") for name in ("contains", "starts_with", "ends_with")),
    *(Call(name, "😀") for name in ("contains", "starts_with", "ends_with", "find", "rfind")),
    *(Call(name, "a", *bounds) for name in ("find", "rfind") for bounds in BOUNDS),
    *(Call(name, "", *bounds) for name in ("find", "rfind") for bounds in [(), *BOUNDS[1:4]]),
    Call("find_multiple", []),
    Call("find_multiple", [a + b for a in "abé ,A\0" for b in "ab Σ,"]),
    *(Call("like", like) for like in ("", "%", "_", "a%", "%a", "__%_", "%é%", "_%a_a%%b%_")),
    *(Call("like", like, escape) for like, escape in [("%!%%!_%", "!"), ("%éé%éa%", "é")]),
    *(Call("repeat_strings", count) for count in (LEAST, 0, 1, 5)),
    *(Call("slice_strings", *bounds) for bounds in BOUNDS),
    *(Call("slice_strings", None, None, step) for step in (2, -1, -3, 257, MOST, LEAST)),
    *(
        Call("slice_strings", *b)
        for b in [(1, -1, 3), (-2, 1, -2), (900, 40, -1), (MOST, LEAST, -7)]
    ),
    *(Call(name, sep) for name in ("partition", "rpartition") for sep in ("😀", "absent")),
    *(
        Call(name, sep, maxsplit)
        for name in ("split_record", "rsplit_record")
        for sep, maxsplit in [
            *((None, 0), (None, 1), (None, 40), (None, MOST)),
            *((" ", None), (", ", 0), ("é", 1), ("\0", MOST)),
        ]
    ),
    Call("split_record", whitespace="ascii"),
    Call("rsplit_record", None, 2, whitespace="ascii"),
    *(Call(name, "the ") for name in ("split", "rsplit")),
    Call("split", None, 4, whitespace="ascii"),
    Call("rsplit", "absent"),
    *(Call("pad", 16, side, fill) for side in SIDES for fill in " 😀"),
    *(Call("pad", width, "both") for width in (LEAST, 0, 5)),
    *(Call("zfill", width) for width in (LEAST, 1, 2, 40)),
    *(Call("strip", side, chars) for side in SIDES for chars in (None, "ab é😀,A\0")),
    Call("strip", "both", ""),
    Call("strip", whitespace="ascii"),
    *(Call("translate", mapping) for mapping in ({}, {"a": "b", "b": "a"}, {"\U0010ffff": "x"})),
    Call("translate", {code: code + 1 for code in range(0x3000)}),
    Call("filter_characters", [("a", "e"), ("b", "é"), ("\0", "\0")], keep=False),
    Call("filter_characters", [("\x80", "\U0010ffff")], keep=False, replacement="<€>"),
    Call("filter_characters", []),
    *(Call("wrap", width) for width in (1, 2, 40, 700, MOST)),
    Call("wrap", 9, whitespace="ascii"),
    *(Call("replace", "", "é", count) for count in (None, 0, 1, 300)),
    *(Call("replace", "a", "", count) for count in (None, 0, 2, MOST)),
    *(Call("replace", *pair) for pair in [("a", "b"), ("é", "oe"), ("the ", "<€>" * 150)]),
    Call("replace_multiple", ["a", "ab", "😀", "a"], ["<>"]),
    Call("replace_multiple", [a + b for a in "abé ,A\0" for b in "ab Σ,"], [*"0123456"] * 5),
    *(Call("replace_slice", "é", *bounds) for bounds in BOUNDS),
    Call("replace_slice", "", 0, 1),
]


def searches(needle):
    """Every function that looks for a literal, from each side."""
    return [
        *(Call(name, needle) for name in ("contains", "find", "rfind", "ends_with", "rpartition")),
        *(Call(name, needle) for name in ("split_record", "rsplit_record")),
        Call("rsplit_record", needle, 2),
        Call("like", f"%{needle}%_{needle}%"),
        Call("replace", needle, "<>"),
        Call("replace_multiple", [needle + "b", needle, needle[1:]], ["1", "22", ""]),
        Call("find_multiple", [needle[1:], needle]),
    ]


def random_calls(rng, alphabet):
    """Calls with arguments drawn from `alphabet`, which should be small so that they match."""

    def text(*lengths):
        return "".join(rng.choices(alphabet, k=rng.choice(lengths or [1, 1, 2, 2, 3, 4, 5, 9, 34])))

    def bound():
        return rng.choice([None, 0, *(rng.randint(-far, far) for far in (3, 12, 70, 600))])

    def limit():
        return rng.choice([None, None, 0, 1, 2, 3, 33])

    def targets():
        return [text() for _ in range(rng.choice([1, 2, 3, 9]))]

    like = "".join(rng.choice(["%", "%", "_", text(), text(1), "_" * 5]) for _ in range(5))
    side, width = rng.choice(SIDES), rng.choice([1, 2, 5, 15, 31, 32, 33, 65, 140, 400])
    return [
        *(Call(name, text(0, 1, 2, 3), bound() or 0, bound()) for name in ("find", "rfind")),
        *(Call(name, text()) for name in ("contains", "starts_with", "ends_with")),
        *(Call(name, text()) for name in ("partition", "rpartition")),
        *(Call(name, rng.choice([None, text()]), limit() or 0) for name in ("split", "rsplit")),
        *(Call(f"{r}split_record", rng.choice([None, text()]), limit()) for r in ("", "r")),
        *(Call("like", form.format(like)) for form in ("{}", "%{}%")),
        Call("capitalize", text(1, 2)),
        Call("find_multiple", targets()),
        Call("slice_strings", bound(), bound(), rng.choice([1, 1, -1, 2, -2, 7, -33])),
        Call("pad", width, side, text(1)[0]),
        Call("strip", side, text(1, 2, 3)),
        Call("wrap", width),
        Call("translate", {text(1)[0]: rng.choice([None, *"aé€😀"]) for _ in range(2)}),
        Call("replace", text(), text(0, 1, 2, 5, 40), limit()),
        Call("replace_multiple", (some := targets()), [text(0, 1, 3, 20) for _ in some]),
        Call("replace_slice", text(0, 2), bound() or 0, bound()),
        *rng.sample(PER_ROW, 3),
    ]
