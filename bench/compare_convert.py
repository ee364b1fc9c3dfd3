"""Times each conversion that pyarrow also has, beside Steppe on each device.

Usage: compare_convert.py [--rows N] [NAME...]

A name selects the cases that start with it. Every result is checked against pyarrow's, and a time
is the median in milliseconds. pyarrow uses one thread; OMP_NUM_THREADS=1 holds Steppe to the same.
"""

import argparse
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from compare import MILLION, measure, rng

import steppe
from steppe import convert


@dataclass
class Values:
    """A column, and the arguments with which Steppe gives what a cast does."""

    kind: str
    shape: str
    array: pa.Array
    to_parse: tuple[Any, ...] = ()
    to_print: tuple[Any, ...] = ()


def inputs(rows: int) -> Iterator[Values]:
    def below(end: int) -> np.ndarray:
        return rng.integers(end, size=rows)

    def decimals(precision: int, scale: int, units: np.ndarray) -> Values:
        array = pa.array(units).cast(pa.decimal128(38)).view(pa.decimal128(precision, scale))
        return Values("fixed_point", f"{precision}_digits", array, (precision, scale))

    def times(shape: str, array: pa.Array, format_: str, unit: str) -> Values:
        return Values("timestamps", shape, array, (format_, unit), (format_,))

    yield Values("integers", "2_digits", pa.array(below(100), pa.int8()), ("int8",))
    yield Values("integers", "40_bits", pa.array(below(2**40)))
    yield Values("integers", "64_bits", pa.array(rng.integers(-(2**63), 2**63, size=rows)))
    yield Values("floats", "9_decimals", pa.array(below(10**10) / 1e9))
    yield Values("floats", "17_digits", pa.array(rng.normal(size=rows)))
    yield Values("floats", "random_bits", pa.array(below(0x7FF << 52).view(np.float64)))
    yield Values("floats", "float32", pa.array(rng.random(rows, np.float32)), ("float32",))
    yield decimals(12, 2, below(10**12))
    yield decimals(38, 4, below(10**18))
    yield Values("booleans", "random", pa.array(below(2) == 1))
    yield times("days", pa.array(below(20_000), pa.int32()).view(pa.date32()), "%F", "D")
    yield times("seconds", pa.array(below(2**31), pa.timestamp("s")), "%F %T", "s")
    yield times("microseconds", pa.array(below(2**51), pa.timestamp("us")), "%F %T.%f", "us")


def compare(name: str, shape: str, source: pa.Array, type_: pa.DataType, arguments: Any) -> None:
    def ours(data: steppe.Column, context: steppe.Context) -> steppe.Column:
        result = getattr(convert, name)(data, *arguments, context=context)
        context.synchronize()
        return result

    expected, ms = measure(functools.partial(pc.cast, source, type_))
    print(f"{name + ',' + shape:32}{ms:12.4f}", end="")
    # pyarrow lays out the same digits of a float differently, as "1" for "1.0".
    compared: Callable[[pa.Array], pa.Array] = (
        (lambda text: text.cast(source.type)) if name == "from_floats" else (lambda array: array)
    )
    for context in map(steppe.Context, steppe.devices()):
        data = steppe.to_device(source, context=context)
        result, ms = measure(functools.partial(ours, data, context))
        if not compared(pa.array(result)).equals(compared(expected)):
            raise SystemExit(f"\n{context.device} gives a wrong result")
        print(f"{ms:12.4f}", end="")
    print(flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=MILLION)
    parser.add_argument("names", nargs="*", default=[""], help="the starts of cases' names")
    options = parser.parse_args()
    print(f"{'ms':32}" + "".join(f"{name:>12}" for name in ["pyarrow", *steppe.devices()]))
    for it in inputs(options.rows):
        for name, source, type_, arguments in [
            ("to_" + it.kind, it.array.cast(pa.string()), it.array.type, it.to_parse),
            ("from_" + it.kind, it.array, pa.string(), it.to_print),
        ]:
            if f"{name},{it.shape}".startswith(tuple(options.names)):
                compare(name, it.shape, source, type_, arguments)


if __name__ == "__main__":
    main()
