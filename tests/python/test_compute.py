"""steppe.compute against Python's exact numbers, and against pyarrow."""

import math
import operator
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import steppe
from arrays import EVERY_TYPE, random_array
from steppe import compute

INTEGERS = [pa.type_for_alias(f"{u}int{bits}") for u in ("", "u") for bits in (8, 16, 32, 64)]
DECIMALS = [pa.decimal32(7, 2), pa.decimal64(18, 5), pa.decimal128(15, 2)]
DECIMALS += [pa.decimal128(38, scale) for scale in (0, 10, 38)]
EXACT = INTEGERS + DECIMALS
FLOATS = [pa.float16(), pa.float32(), pa.float64()]
COMPARISONS = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv]


def scale_of(type_):
    return getattr(type_, "scale", 0)


def bounds(type_):
    if pa.types.is_decimal(type_):
        return 1 - 10**type_.precision, 10**type_.precision - 1
    info = np.iinfo(type_.to_pandas_dtype())
    return int(info.min), int(info.max)


def draw(rng, type_, count):
    """Values of every size, the extremes and nulls among them."""
    if pa.types.is_floating(type_):
        odd = [None, 0.0, -0.0, 0.5, -2.5, 1.0, math.nan, math.inf, 2.0**15]
        largest = {16: 15, 32: 100, 64: 140}[type_.bit_width]
        values = [
            rng.choice([rng.choice(odd), rng.uniform(-1, 1) * 2.0 ** rng.randint(-20, largest)])
            for _ in range(count)
        ]
        return pa.array(values).cast(type_)
    least, most = bounds(type_)
    one = 10 ** scale_of(type_)
    values = []
    for _ in range(count):
        size = rng.getrandbits(rng.randint(0, most.bit_length()))
        value = rng.choice([size, -size, size, one * rng.randint(-2, 2), rng.choice([least, most])])
        value = min(max(value, least), most)
        if pa.types.is_decimal(type_):
            value = Decimal(f"{value}e-{type_.scale}")
        values.append(None if rng.random() < 0.1 else value)
    return pa.array(values, type_)


def on(device, array):
    """With an offset, and with the first row's value beneath it."""
    return steppe.to_device(pa.concat_arrays([array[:1], array]), device)[min(len(array), 1) :]


def values(column):
    array = pa.array(column)
    array.validate(full=True)
    return array.to_pylist()


def nearest(value):
    return math.floor(abs(value) + Fraction(1, 2)) * (1 if value >= 0 else -1)


def stored(exact, type_):
    """What a column of `type_` holds for a rational number, or else the error."""
    least, most = bounds(type_)
    unscaled = nearest(exact * 10 ** scale_of(type_))
    return Fraction(unscaled, 10 ** scale_of(type_)) if least <= unscaled <= most else OverflowError


def assert_rows(call, arrays, expected):
    """The first row that should fail is named, and without such rows all are right."""
    good = [not isinstance(value, type) for value in expected]
    for first in [row for row, is_good in enumerate(good) if not is_good][:3]:
        rows = [row for row, is_good in enumerate(good) if is_good or row >= first]
        with pytest.raises(expected[first], match=rf"row {rows.index(first)} "):
            call(*(array.take(rows) for array in arrays))
    found = values(call(*(array.filter(good) for array in arrays)))
    assert [value if value == value else "nan" for value in found] == [
        value if value == value else "nan" for value in expected if not isinstance(value, type)
    ]


def arithmetic_oracle(operation, a, b, result):
    if a is None or b is None:
        return None
    if operation is operator.truediv and b == 0:
        return ValueError
    if pa.types.is_floating(result):
        with np.errstate(all="ignore"):
            kind = result.to_pandas_dtype()
            return float(operation(kind(float(a)), kind(float(b))))
    is_sum = operation in (operator.add, operator.sub) and pa.types.is_decimal(result)
    if is_sum and OverflowError in (stored(Fraction(a), result), stored(Fraction(b), result)):
        return OverflowError
    return stored(operation(Fraction(a), Fraction(b)), result)


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_arithmetic_is_exact_or_names_the_row(device, operation):
    rng = random.Random(1)
    pairs = [(a, b) for a in EXACT + FLOATS for b in EXACT + FLOATS]
    for types in [(a, b) for a, b in pairs if a == b or rng.random() < 0.25]:
        left, right = (
            draw(rng, type_, rng.choice([40, 700]) if types[0] == types[1] else 40)
            for type_ in types
        )
        left, right = left[: len(right)], right[: len(left)]

        def call(a, b):
            return operation(on(device, a), on(device, b))

        is_exact = not set(types) & set(FLOATS)
        if operation is operator.mul and is_exact and sum(map(scale_of, types)) > 38:
            with pytest.raises(TypeError, match="places"):
                call(left, right)
            continue
        result = pa.array(call(left[:0], right[:0])).type
        rows = zip(left.to_pylist(), right.to_pylist(), strict=True)
        expected = [arithmetic_oracle(operation, a, b, result) for a, b in rows]
        assert_rows(call, [left, right], expected)


@pytest.mark.parametrize(
    ("left", "operation", "right", "result"),
    [
        (pa.int8(), operator.add, pa.uint8(), "int16"),
        (pa.uint32(), operator.mul, pa.uint8(), "uint32"),
        (pa.uint64(), operator.sub, pa.int8(), "int64"),
        (pa.int8(), operator.add, 1, "int64"),
        (pa.uint64(), operator.add, 1, "uint64"),
        (pa.int8(), operator.truediv, 2, "float64"),
        (pa.float32(), operator.mul, pa.float16(), "float32"),
        (pa.float32(), operator.mul, 2, "float64"),
        (pa.decimal128(15, 2), operator.sub, 1, "decimal128(16, 2)"),
        (pa.decimal32(5, 2), operator.add, Decimal("0.125"), "decimal128(7, 3)"),
        (pa.decimal128(15, 2), operator.mul, pa.decimal64(16, 2), "decimal128(32, 4)"),
        (pa.decimal128(32, 4), operator.mul, pa.int32(), "decimal128(38, 4)"),
        (pa.decimal128(5, 2), operator.truediv, pa.decimal128(4, 1), "decimal128(11, 6)"),
        (pa.decimal128(5, 2), operator.add, 0.5, "float64"),
        (pa.int16(), operator.add, None, "int16"),
    ],
)
def test_result_types_are_the_documented_ones(left, operation, right, result):
    right = pa.nulls(1, right) if isinstance(right, pa.DataType) else right
    assert operation(steppe.Column(pa.nulls(1, left)), right).type == result


def test_numbers_compare_exactly(device):
    rng = random.Random(2)
    pairs = [(a, b) for a in EXACT + FLOATS for b in EXACT + FLOATS]
    for types in [(a, b) for a, b in pairs if a == b or rng.random() < 0.3]:
        count = 700 if types[0] == types[1] else 60
        left, right = (draw(rng, type_, count) for type_ in types)
        sides = [array.to_pylist() for array in (left, right)]
        if set(types) & set(FLOATS):
            sides = [[v if v is None else float(v) for v in side] for side in sides]
        for holds in rng.sample(COMPARISONS, 3):
            expected = [None if None in pair else holds(*pair) for pair in zip(*sides, strict=True)]
            assert values(holds(on(device, left), on(device, right))) == expected


NOON = datetime(2024, 2, 29, 12)
MOMENTS = [NOON + timedelta(hours=hours) for hours in (-36, -12, 0, 12)]
SCALAR_CASES = [
    (pa.array([-1, 0, 5, 127], pa.int8()), [5, 300, -(2**63), 2**64 - 1, 10**30, 4.5, np.int16(0)]),
    (pa.array([0, 2**63, 2**64 - 1], pa.uint64()), [-1, 2**63, pa.scalar(0, pa.uint8())]),
    (pa.array(map(Decimal, ["0.05", "0.07", "-3"]), pa.decimal128(15, 2)), [-3, Decimal("0.070")]),
    (pa.array([Decimal("1e-38")], pa.decimal128(38, 38)), [0, 2, -(10**37), Decimal("1E+3")]),
    (pa.array([True, False]), [True, np.False_]),
    (pa.array([it.date() for it in MOMENTS]), [NOON.date()]),
    (pa.array([it.date() for it in MOMENTS], pa.date64()), [NOON.date(), date.min]),
    (pa.array(MOMENTS, pa.timestamp("s")), [NOON, NOON + timedelta(microseconds=1)]),
    (pa.array(MOMENTS, pa.timestamp("ns")), [NOON, datetime.max]),
    (
        pa.array(MOMENTS, pa.timestamp("ms", "UTC")),
        [NOON.replace(tzinfo=zone) for zone in (UTC, timezone(timedelta(hours=12)))],
    ),
    (pa.array([time(1), time(23, 59)], pa.time32("s")), [time(1), time(1, 0, 0, 1)]),
    (pa.array([timedelta(-1), timedelta(2)], pa.duration("s")), [timedelta(2), timedelta(0, 0, 1)]),
    (pa.array(["", "a", "ab", "é"]).dictionary_encode(), ["", "a", "b", "é"]),
    (pa.array([b"\0", b"\xff"]), [b"", b"\x80"]),
    (pc.run_end_encode(pa.array([1, 1, 2])), [1]),
    (pc.run_end_encode(pa.array(["a", "a", "b"])), ["a"]),
]


@pytest.mark.parametrize(
    ("array", "scalars"), SCALAR_CASES, ids=lambda it: str(it.type) if hasattr(it, "type") else ""
)
def test_python_values_stand_for_all_rows(device, array, scalars):
    column = steppe.to_device(array, device)
    for scalar in scalars:
        plain = scalar.as_py() if isinstance(scalar, pa.Scalar) else scalar
        for holds in COMPARISONS:
            assert values(holds(column, scalar)) == [holds(v, plain) for v in array.to_pylist()]
    assert values(column == None) == [None] * len(array)  # noqa: E711


def test_scalars_may_stand_on_the_left(device):
    column = steppe.to_device(pa.array([4, None, -8]), device)
    assert values(1 - column) == [-3, None, 9]
    assert values(np.float64(2) / column) == [0.5, None, -0.25]
    assert values(Decimal("0.5") * -column) == [-2, None, 4]
    assert values(compute.compare(0, "<", column)) == [True, None, False]
    days = steppe.to_device(pa.array([NOON.date()]), device)
    assert values(compute.compare(NOON, ">", days)) == [True]


@pytest.mark.parametrize(
    "type_",
    [pa.time64("ns"), pa.duration("ns"), pa.timestamp("ns"), pa.timestamp("ns", "UTC")],
    ids=str,
)
def test_scalars_keep_their_nanoseconds(type_):
    array = pa.array([1001, 1000], type_)
    column = steppe.Column(array)
    assert values(column == array[0]) == [True, False]
    if type_ in (pa.duration("ns"), pa.timestamp("ns")):
        assert values(column == array.to_numpy()[0]) == [True, False]
        assert values(
            column == array.to_numpy().astype(f"{array.to_numpy().dtype.kind}8[us]")[0]
        ) == [False, True]


def test_garbage_beneath_a_null_raises_nothing(device):
    hidden = pa.array(np.array([2**62, 0, 2]), mask=np.array([True, True, False]))
    column = steppe.to_device(hidden, device)
    assert values(column * 4) == [None, None, 8]
    assert values(1 / column) == [None, None, 0.5]
    assert values(compute.cast(column, "int8")) == [None, None, 2]


@pytest.mark.parametrize("type_", [pa.string(), pa.large_binary(), pa.string_view()], ids=str)
def test_text_compares_by_bytes_however_long_the_common_start(device, type_):
    rng = random.Random(3)
    stem = "".join(rng.choices("aé€\0", k=500))

    def variant(size):
        cut = rng.randint(0, size)
        return rng.choice([None, stem[:size], stem[:cut], stem[:cut] + "b" + stem[cut + 1 : size]])

    sizes = rng.choices([0, 1, 3, 9, 40, 500], k=300)
    left, right = ([variant(size) for size in sizes] for _ in "ab")
    a, b = (on(device, pa.array(side).cast(type_)) for side in (left, right))
    for holds in COMPARISONS:
        pairs = zip(left, right, strict=True)
        assert values(holds(a, b)) == [None if None in pair else holds(*pair) for pair in pairs]
        assert values(holds(a, stem)) == [v if v is None else holds(v, stem) for v in left]


def test_logic_has_three_values(device):
    rng = random.Random(4)
    left, right = (pa.array(rng.choices([True, False, None], k=700))[3:] for _ in "ab")
    a, b = on(device, left), on(device, right)
    assert values(a & b) == pc.and_kleene(left, right).to_pylist()
    assert values(a | b) == pc.or_kleene(left, right).to_pylist()
    assert values(~a) == pc.invert(left).to_pylist()
    for truth in (True, False, None):
        scalar = pa.scalar(truth, pa.bool_())
        assert values(truth & a) == pc.and_kleene(left, scalar).to_pylist()
        assert values(a | truth) == pc.or_kleene(left, scalar).to_pylist()


@pytest.mark.parametrize("count", [0, 70])
def test_nulls_are_found_in_every_type(device, count):
    rng = np.random.default_rng(5)
    for type_ in EVERY_TYPE:
        array = random_array(rng, type_, count)
        nulls = [value is None for value in array.to_pylist()]
        column = steppe.to_device(array, device)
        assert values(compute.is_null(column)) == nulls, type_
        assert values(compute.is_valid(column)) == [not it for it in nulls], type_


def cast_oracle(value, source, target, rounding):
    if value is None or target == pa.bool_():
        return None if value is None else value != 0
    if pa.types.is_floating(target):
        exact = np.array([value], source.to_pandas_dtype()) if source in INTEGERS else None
        with np.errstate(all="ignore"):
            wide = np.array([float(value)]) if exact is None else exact
            return float(wide.astype(target.to_pandas_dtype())[0])
    if source in FLOATS and not math.isfinite(value):
        return OverflowError
    if rounding == "nearest" or (source in FLOATS and target in DECIMALS):
        return stored(Fraction(value), target)
    unit = Fraction(1, 10 ** scale_of(target))
    cut = stored(math.trunc(Fraction(value) / unit) * unit, target)
    return (
        ValueError if rounding == "raise" and cut not in (OverflowError, Fraction(value)) else cut
    )


@pytest.mark.parametrize("rounding", ["raise", "nearest", "truncate"])
def test_casts_are_exact_or_name_the_row(device, rounding):
    rng = random.Random(rounding)
    for source in [*EXACT, *FLOATS, pa.bool_()]:
        array = pa.array([True, None, False]) if source == pa.bool_() else draw(rng, source, 50)
        for target in rng.sample([*EXACT, *FLOATS[1:], pa.bool_()], 9):
            expected = [cast_oracle(v, source, target, rounding) for v in array.to_pylist()]

            def call(array, target=target):
                result = compute.cast(on(device, array), target, rounding)
                assert pa.array(result).type == target
                return result

            assert_rows(call, [array], expected)


def test_cast_takes_the_names_of_types():
    column = steppe.Column(pa.array([2**60 + 2**36 + 1, None]))
    assert values(compute.cast(column, "float32")) == [2**60 + 2**37, None]
    for name in ("bool", "uint64", "decimal128(30, 2)"):
        assert compute.cast(column, name).type == name
    assert values(compute.cast(pa.nulls(2), "int8")) == [None, None]


@pytest.mark.parametrize("count", [0, 400])
def test_lists_of_every_kind_flatten(device, count):
    rng = np.random.default_rng(6)
    kinds = [pa.list_, pa.large_list, pa.list_view, pa.large_list_view]
    types = [kind(pa.string()) for kind in kinds]
    for type_ in [*types, pa.list_(pa.int8(), 3), pa.map_(pa.int8(), pa.int8())]:
        whole = random_array(rng, type_, count)
        for array in (whole, whole.drop_null()[1:]):
            rows = array.to_pylist()
            column = steppe.to_device(array, device)
            items = values(compute.list_flatten(column))
            if pa.types.is_map(type_):
                items = [tuple(item.values()) for item in items]
            assert items == [item for row in rows for item in row or []]
            assert values(compute.list_lengths(column)) == [
                r if r is None else len(r) for r in rows
            ]
            parents = [number for number, row in enumerate(rows) for _ in row or []]
            assert values(compute.list_parents(column)) == parents


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda n: n + "1", TypeError, "add: cannot take int64 with string"),
        (lambda n: n < date.min, TypeError, "compare: cannot take"),
        (lambda n: n & n, TypeError, "logical_and"),
        (lambda n: n + n[1:], ValueError, "2 rows, but the right side has 1"),
        (lambda n: n + 10**38, OverflowError, "39 digits"),
        (lambda n: n + Decimal("NaN"), ValueError, "NaN"),
        (lambda n: n + np.timedelta64(2, "Y"), TypeError, "unit"),
        (lambda n: n + object(), TypeError, "add: right"),
        (lambda n: 0 < n < 3, TypeError, "neither true nor false"),
        (lambda n: compute.add(1, 2), ValueError, "must be a column"),
        (lambda n: compute.compare(n, "=", 1), ValueError, "'=='"),
        (lambda n: compute.cast(n, "text"), ValueError, "'text'"),
        (lambda n: compute.cast(n, pa.string()), TypeError, "int64 into string"),
        (lambda n: compute.list_flatten(n), TypeError, "must be lists"),
        (
            lambda n: compute.compare(pa.array([NOON]), "<", NOON.replace(tzinfo=UTC)),
            TypeError,
            "timestamp",
        ),
    ],
)
def test_bad_arguments_name_their_cause(device, call, error, message):
    with pytest.raises(error, match=message):
        call(steppe.to_device(pa.array([1, 2]), device))
