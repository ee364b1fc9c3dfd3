"""What each string function gives for one row, in plain Python, and a check against that.

Call("find", "a", start=2).check(rows, device)
Call("zfill", Each(lambda rng, row: rng.randrange(9))).check(rows, device, "string_view")
"""

import functools
import random
import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

import steppe
from texts import LAYOUTS, lay_out

ASCII_WHITESPACE = "".join(map(chr, range(0x21)))


def _has_type(character, types):
    names = [types] if isinstance(types, str) else types
    return any(getattr(character, f"is{name}")() for name in names)


def all_characters_of_type(row, types, verify=None):
    checked = [c for c in set(row) if verify is None or _has_type(c, verify)]
    return bool(checked) and all(_has_type(c, types) for c in checked)


def filter_characters_of_type(row, remove=None, keep=None, replacement=""):
    gone = [c for c in set(row) if _has_type(c, keep or remove) != bool(keep)]
    return row.translate(dict.fromkeys(map(ord, gone), replacement))


def filter_characters(row, ranges, keep=True, replacement=""):
    gone = [c for c in set(row) if any(first <= c <= last for first, last in ranges) != keep]
    return row.translate(dict.fromkeys(map(ord, gone), replacement))


def capitalize(row, delimiters=None):
    parts = re.split(f"(?<=[{re.escape(delimiters)}])", row) if delimiters else [row]
    return "".join(map(str.capitalize, parts))


@functools.lru_cache
def _like_expression(pattern, escape):
    parts, characters = [""], iter(pattern)
    for c in characters:
        if c == escape:
            parts[-1] += re.escape(next(characters))
        elif c == "%":
            parts.append("")
        else:
            parts[-1] += "." if c == "_" else re.escape(c)
    # The first place for each middle part is as good as any, so there is no need to go back.
    middle = "".join(f"(?>.*?{part})" for part in parts[1:-1])
    return re.compile(parts[0] + (f"{middle}.*{parts[-1]}" if parts[1:] else ""), re.DOTALL)


def _outline(row, whitespace):
    """The row with a space for each whitespace character, and an x for each other."""
    is_space = ASCII_WHITESPACE.__contains__ if whitespace == "ascii" else str.isspace
    return row.translate({ord(c): " " if is_space(c) else "x" for c in set(row)})


def _split(method, row, sep=None, maxsplit=None, whitespace="unicode"):
    limit = -1 if maxsplit is None else maxsplit
    if sep is not None or whitespace == "unicode":
        return method(row, sep, limit)
    outline, pieces, end = _outline(row, whitespace), [], 0
    for piece in method(outline, None, limit):
        start = outline.index(piece, end)
        end = start + len(piece)
        pieces.append(row[start:end])
    return pieces


def wrap(row, width, whitespace="unicode"):
    outline = " ".join(_outline(row, whitespace).split())
    filled = textwrap.fill(outline, width, break_long_words=False, break_on_hyphens=False)
    words = iter(_split(str.split, row, whitespace=whitespace))
    return re.sub("x+", lambda _: next(words), filled)


def strip(row, side="both", chars=None, whitespace="unicode"):
    if chars is None and whitespace == "ascii":
        chars = ASCII_WHITESPACE
    return {"left": row.lstrip, "right": row.rstrip, "both": row.strip}[side](chars)


def pad(row, width, side="right", fill=" "):
    return {"left": row.rjust, "right": row.ljust, "both": row.center}[side](width, fill)


def replace(row, target, replacement, max_count=None):
    return row.replace(target, replacement, -1 if max_count is None else max_count)


def replace_multiple(row, targets, replacements):
    def replacement(match):
        return replacements[targets.index(match[0]) % len(replacements)]

    return re.sub("|".join(map(re.escape, targets)), replacement, row)


def replace_slice(row, replacement, start=0, stop=None):
    start, stop, _ = slice(start, stop).indices(len(row))
    return row[:start] + replacement + row[max(start, stop) :]


def join(values, sep="", nulls="propagate", null_as=None):
    if values is None or sep is None or (nulls == "propagate" and None in values):
        return None
    present = (null_as if value is None else value for value in values)
    return sep.join(value for value in present if value is not None)


_OWN = [
    *(all_characters_of_type, filter_characters_of_type, filter_characters, capitalize, wrap),
    *(strip, pad, replace, replace_multiple, replace_slice),
]
ORACLES = {
    **{oracle.__name__: oracle for oracle in _OWN},
    **{name: getattr(str, name) for name in ("swapcase", "title", "find", "rfind", "zfill")},
    "to_lower": str.lower,
    "to_upper": str.upper,
    "is_title": str.istitle,
    "count_characters": len,
    "count_bytes": lambda row: len(row.encode()),
    "contains": str.__contains__,
    "starts_with": str.startswith,
    "ends_with": str.endswith,
    "find_multiple": lambda row, targets: [row.find(target) for target in targets],
    "like": lambda row, pattern, escape=None: bool(
        _like_expression(pattern, escape).fullmatch(row)
    ),
    "repeat_strings": str.__mul__,
    "slice_strings": lambda row, start=None, stop=None, step=1: row[start:stop:step],
    "partition": lambda row, sep: list(row.partition(sep)),
    "rpartition": lambda row, sep: list(row.rpartition(sep)),
    **dict.fromkeys(["split", "split_record"], functools.partial(_split, str.split)),
    **dict.fromkeys(["rsplit", "rsplit_record"], functools.partial(_split, str.rsplit)),
    "reverse": lambda row: row[::-1],
    "translate": lambda row, mapping: row.translate(str.maketrans(mapping)),
    "is_valid_utf8": lambda row: True,
    "repair_utf8": lambda row: row,
}


def arrow(result):
    """A Steppe column as a pyarrow array that has passed full validation."""
    array = pa.array(result)
    array.validate(full=True)
    return array


def assert_rows(actual, expected, inputs, name=""):
    """Names only the first row that differs, and the place in it, since rows may be very long."""
    assert len(actual) == len(expected)
    for row, (got, wanted) in enumerate(zip(actual, expected, strict=True)):
        if got == wanted and type(got) is type(wanted):
            continue
        place = 0
        if isinstance(got, str | list) and type(got) is type(wanted):
            while got[place : place + 1] == wanted[place : place + 1]:
                place += 1
            got, wanted = (value[max(place - 10, 0) : place + 20] for value in (got, wanted))
        raise AssertionError(
            f"{name} row {row} of {len(actual)}, {inputs[row]!r:.150}, near {place}: "
            f"{got!r:.200} is not {wanted!r:.200}"
        )


@dataclass
class Each:
    """An argument with a value for each row, which `draw(rng, row)` gives. Some are null."""

    draw: Callable
    type: pa.DataType | None = None  # for integers

    def values(self, rng, rows):
        plain = (row if isinstance(row, str) else "ab" for row in rows)
        # The few long rows are too valuable to lose to a null.
        return [None if len(r) < 200 and rng.random() < 0.1 else self.draw(rng, r) for r in plain]

    def column(self, rng, values, device):
        if self.type is None:
            return lay_out(values, rng.choice(LAYOUTS), device)
        return steppe.to_device(pa.array([1, None, 1, *values], self.type), device)[3:]

    def __repr__(self):
        return f"each {self.type or self.draw.__name__}"


class Call:
    """A function of steppe.strings with all its arguments but the first."""

    def __init__(self, name, *arguments, **keywords):
        self.name, self.arguments, self.keywords = name, arguments, keywords

    def __repr__(self):
        shown = [*map(ascii, self.arguments), *(f"{k}={v!a}" for k, v in self.keywords.items())]
        return f"{self.name}({','.join(f'{text:.24}' for text in shown)})"

    def check(self, rows, device, layout="string", seed=0):
        """A row of bytes is invalid UTF-8, and may give anything. Returns Steppe's result."""
        rng = random.Random(seed)
        each = {i: a.values(rng, rows) for i, a in enumerate(self.arguments) if isinstance(a, Each)}
        arguments = [
            argument.column(rng, each[i], device) if i in each else argument
            for i, argument in enumerate(self.arguments)
        ]
        function = getattr(steppe.strings, self.name)
        result = function(lay_out(rows, layout, device), *arguments, **self.keywords)
        assert (len(result), result.device) == (len(rows), device)

        inputs = [
            (row, *(each[i][n] if i in each else a for i, a in enumerate(self.arguments)))
            for n, row in enumerate(rows)
            if not isinstance(row, bytes)
        ]
        expected = [
            None
            if any(given[i + 1] is None for i in (-1, *each))
            else ORACLES[self.name](*given, **self.keywords)
            for given in inputs
        ]
        if isinstance(result, steppe.Column):
            assert_rows(_valid_rows(result, rows), expected, inputs, repr(self))
            return result

        width = len(result.names)
        if self.name.endswith("split") and len(inputs) == len(rows):
            widest = max([1, *(len(pieces) for pieces in expected if pieces)])
            assert result.names == [str(i) for i in range(widest)]
        padded = [(pieces or []) + [None] * (width - len(pieces or [])) for pieces in expected]
        columns = [_valid_rows(result[i], rows) for i in range(width)]
        assert_rows([list(row) for row in zip(*columns, strict=True)], padded, inputs, repr(self))
        return result


def _valid_rows(column, rows):
    valid = [i for i, row in enumerate(rows) if not isinstance(row, bytes)]
    if len(valid) == len(rows):
        return arrow(column).to_pylist()
    array = pa.array(column)
    # Whatever the bad rows give, the offsets must be in order.
    as_bytes = {pa.string(): pa.binary(), pa.list_(pa.string()): pa.list_(pa.binary())}
    array.view(as_bytes.get(array.type, array.type)).validate(full=True)
    return array.take(valid).to_pylist()
