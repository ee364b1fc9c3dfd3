"""Prints every float32 and a billion random float64s, and checks that each reads back exactly.

Usage: round_trip_floats.py [--device NAME] [--share FRACTION]

A share below 1 takes evenly spaced float32 bit patterns, and as many fewer float64s. A NaN must
come back as a NaN, and any other value with its own bits.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

import steppe
from steppe import convert

BATCH = 1 << 24


def float32s(share: float) -> Iterator[np.ndarray]:
    step = round(1 / share) | 1  # an odd step reaches every pattern of the low bits
    for first in range(0, 1 << 32, BATCH * step):
        end = min(first + BATCH * step, 1 << 32)
        yield np.arange(first, end, step, dtype=np.uint32).view(np.float32)


def float64s(share: float) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for left in range(round(share * 1e9), 0, -BATCH):
        yield rng.integers(1 << 64, size=min(left, BATCH), dtype=np.uint64).view(np.float64)


def check(values: np.ndarray, device: str) -> None:
    text = convert.from_floats(steppe.to_device(pa.array(values), device))
    read = pa.array(convert.to_floats(text, pa.from_numpy_dtype(values.dtype))).to_numpy()
    bits = f"u{values.itemsize}"
    changed = np.flatnonzero(read.view(bits) != values.view(bits))
    for row in changed[~(np.isnan(read[changed]) & np.isnan(values[changed]))]:
        shown = pa.array(text[row : row + 1])[0]
        raise SystemExit(f"{values[row]!r} prints as {shown}, which reads as {read[row]!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default=steppe.devices()[0], choices=steppe.devices())
    parser.add_argument("--share", type=float, default=1)
    options = parser.parse_args()
    if not 0 < options.share <= 1:
        parser.error("the share must be above 0 and at most 1")
    for batches in (float32s, float64s):
        count = 0
        for values in batches(options.share):
            check(values, options.device)
            count += len(values)
        print(f"{count} {batches.__name__} survive on {options.device}", flush=True)


if __name__ == "__main__":
    main()
