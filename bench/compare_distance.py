"""Times edit distance beside rapidfuzz, on each device.

Usage: compare_distance.py [THREADS]

Both libraries get THREADS threads, by default 1. rapidfuzz starts from Python strings and Steppe
from Arrow. Every result is checked against rapidfuzz's, and a time is the median in milliseconds.
"""

import functools
import os
import sys
from collections.abc import Iterator

THREADS = int(sys.argv[1]) if len(sys.argv) > 1 else 1
os.environ["OMP_NUM_THREADS"] = str(THREADS)  # OpenMP reads it when Steppe is imported

# ruff: noqa: E402
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from compare import measure
from compare_strings import cut, prose
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

import steppe

TO_CYRILLIC = {ord("a") + i: ord("а") + i for i in range(26)}  # noqa: RUF001


def cases() -> Iterator[tuple[str, list[pa.Array], int | None]]:
    """A name, a column for a matrix or two for pairs, and a limit."""
    text = prose(8_000_000)
    for mean, count in ((8, 100_000), (32, 100_000), (256, 8000), (1024, 1000), (8192, 20)):
        rows = cut(text, (2 * count + 2) * mean, mean)
        a, b = rows[:count], rows[count : 2 * count]
        yield f"{count}_pairs_{mean}B", [a, b], None
        if mean in (32, 1024):
            cyrillic = [
                pa.array(row.translate(TO_CYRILLIC) for row in x.to_pylist()) for x in (a, b)
            ]
            yield f"{count}_pairs_{mean}_cyrillic", cyrillic, None
            near = pc.replace_substring(a, ", ", ";")
            yield f"{count}_near_pairs_{mean}B", [a, near], None
            yield f"{count}_near_pairs_{mean}B_limit_30", [a, near], 30
            yield f"{count}_pairs_{mean}B_limit_3", [a, b], 3
        if mean <= 256:
            size = 1000 if mean <= 32 else 150
            yield f"matrix_{size}_rows_{mean}B", [a[:size]], None


def ours(columns: list[steppe.Column], limit: int | None, context: steppe.Context) -> steppe.Column:
    function = steppe.text.edit_distance if len(columns) == 2 else steppe.text.edit_distance_matrix
    result = function(*columns, limit, context=context)
    context.synchronize()
    return result


def main() -> None:
    print(f"{'ms':36}" + "".join(f"{name:>12}" for name in ["rapidfuzz", *steppe.devices()]))
    for name, columns, limit in cases():
        lists = [column.to_pylist() for column in columns]
        theirs = process.cpdist if len(lists) == 2 else process.cdist
        options = {"scorer": Levenshtein.distance, "score_cutoff": limit, "workers": THREADS}
        expected, ms = measure(functools.partial(theirs, lists[0], lists[-1], **options))
        print(f"{name:36}{ms:12.3f}", end="")
        for context in map(steppe.Context, steppe.devices()):
            placed = [steppe.to_device(column, context=context) for column in columns]
            result, ms = measure(functools.partial(ours, placed, limit, context))
            found = pa.array(result) if len(lists) == 2 else pa.array(result).flatten()
            if not np.array_equal(found, expected.ravel()):
                raise SystemExit(f"\n{context.device} gives a wrong result")
            print(f"{ms:12.3f}", end="")
        print(flush=True)


if __name__ == "__main__":
    main()
