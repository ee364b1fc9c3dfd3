"""Times each string function that pyarrow also has, beside Steppe on each device.

Usage: compare_strings.py [--megabytes N] [NAME...]

A name selects the functions that start with it. The text is prose-like, with a few two-byte
letters, in rows of 32 bytes and of 8 KiB. Every result is checked against pyarrow's, and a time is
the median in milliseconds. pyarrow uses one thread; OMP_NUM_THREADS=1 holds Steppe to the same.
"""

import argparse
import functools
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from compare import MILLION, measure, offsets, rng

import steppe
from steppe import strings

ROW_BYTES = {"32B": 32, "8KiB": 8192}


def prose(size: int) -> np.ndarray:
    """At least `size` bytes of words, a few of them common."""
    letters = [*"eeeeeeetttttaaaaaoooooiiiinnnnsssshhhrrrdddllcuumwfgypbvk" * 5, "é"]
    words = ["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(3000)]
    words[::10] = [word.capitalize() for word in words[::10]]
    count = min(size, MILLION) // 4
    gaps = rng.choice([" ", ", ", ". ", "  "], count, p=[0.91, 0.04, 0.04, 0.01])
    ranks = rng.zipf(1.1, count) % len(words)
    sample = "".join(words[rank] + gap for rank, gap in zip(ranks, gaps, strict=True)).encode()
    return np.frombuffer(sample * (size // len(sample) + 1), np.uint8)


def cut(text: np.ndarray, size: int, mean: int) -> pa.Array:
    ends = offsets(size // mean, mean // 2, mean * 3 // 2)
    ends = ends[ends < len(text)]
    ends -= (text[ends] & 0xC0) == 0x80
    return pa.StringArray.from_buffers(len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text))


@dataclass
class Case:
    name: str
    theirs: Callable[[pa.Array], Any]
    arguments: tuple[Any, ...] = ()
    derive: Callable[[pa.Array], pa.Array] = lambda text: text

    def ours(self, module: ModuleType, data: steppe.Column, context: steppe.Context) -> Any:
        function = getattr(module, self.name.partition("/")[0])
        first = [data, data] if function is strings.concatenate else data
        result = function(first, *self.arguments, context=context)
        context.synchronize()
        return result


def same(name: str, theirs: Callable[..., Any], *arguments: Any) -> Case:
    """A function that takes the same arguments in both libraries."""
    return Case(name, lambda text: theirs(text, *arguments), arguments)


def join_all(text: pa.Array) -> pa.Array:
    return pc.binary_join(pa.ListArray.from_arrays([0, len(text)], text), ",")


def only_letters(text: pa.Array) -> pa.Array:
    for gap in " ,.":
        text = pc.replace_substring(text, gap, "x")
    return text


CASES = [
    same("to_lower", pc.utf8_lower),
    same("to_upper", pc.utf8_upper),
    same("swapcase", pc.utf8_swapcase),
    same("capitalize", pc.utf8_capitalize),
    same("title", pc.utf8_title),
    Case("is_title", pc.utf8_is_title, derive=pc.utf8_title),
    Case("all_characters_of_type", pc.utf8_is_alpha, ("alpha",), only_letters),
    same("count_characters", pc.utf8_length),
    same("count_bytes", pc.binary_length),
    # pyarrow finds bytes and not characters, so the two agree only on what is absent.
    same("find", pc.find_substring, "the zebra"),
    same("contains", pc.match_substring, "the zebra"),
    same("starts_with", pc.starts_with, "th"),
    same("ends_with", pc.ends_with, ". "),
    same("like", pc.match_like, "%special%requests%"),
    Case("join_strings", join_all, (",",)),
    Case("concatenate", lambda text: pc.binary_join_element_wise(text, text, "-"), ("-",)),
    Case(
        "join_list_elements",
        lambda lists: pc.binary_join(lists, "_"),
        ("_",),
        lambda text: pc.split_pattern(text, " "),
    ),
    same("repeat_strings", pc.binary_repeat, 2),
    same("slice_strings", pc.utf8_slice_codeunits, 2, -2),
    same("slice_strings/step", pc.utf8_slice_codeunits, 1, 100_000, 2),
    same("split_record", pc.split_pattern, " "),
    # pyarrow keeps an empty piece for whitespace at either end.
    Case("split_record/whitespace", pc.utf8_split_whitespace, derive=pc.utf8_trim_whitespace),
    Case("rsplit_record", lambda t: pc.split_pattern(t, " ", max_splits=3, reverse=True), (" ", 3)),
    same("pad", pc.utf8_rpad, 40),
    same("zfill", pc.utf8_zero_fill, 40),
    same("reverse", pc.utf8_reverse),
    same("strip", pc.utf8_trim_whitespace),
    Case("strip/chars", lambda text: pc.utf8_trim(text, " ,.e"), ("both", " ,.e")),
    same("replace", pc.replace_substring, ", ", " - "),
    Case("replace_slice", lambda text: pc.utf8_replace_slice(text, 2, 6, "***"), ("***", 2, 6)),
]


def compare(cases: list[Case], module: ModuleType, size: int) -> None:
    text = prose(size)
    shapes = {name: cut(text, size, mean) for name, mean in ROW_BYTES.items()}
    contexts = [steppe.Context(device) for device in steppe.devices()]
    print(f"{'ms':32}" + "".join(f"{name:>12}" for name in ["pyarrow", *steppe.devices()]))
    for case in cases:
        for shape, rows in shapes.items():
            source = case.derive(rows)
            expected, ms = measure(functools.partial(case.theirs, source))
            print(f"{case.name + ',' + shape:32}{ms:12.4f}", end="")
            for context in contexts:
                data = steppe.to_device(source, context=context)
                result, ms = measure(functools.partial(case.ours, module, data, context))
                if not pa.array(result).equals(expected):
                    raise SystemExit(f"\n{context.device} gives a wrong result")
                print(f"{ms:12.4f}", end="")
            print(flush=True)


def main(cases: list[Case], usage: str, module: ModuleType = strings) -> None:
    """The command line of a script whose cases name functions of `module`."""
    parser = argparse.ArgumentParser(description=usage.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=8, help="the size of the text")
    parser.add_argument("names", nargs="*", default=[""], help="the starts of functions' names")
    options = parser.parse_args()
    chosen = [case for case in cases if case.name.startswith(tuple(options.names))]
    if not chosen:
        parser.error("no function starts with " + " or ".join(options.names))
    compare(chosen, module, int(options.megabytes * MILLION))


if __name__ == "__main__":
    main(CASES, __doc__)
