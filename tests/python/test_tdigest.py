"""T-digests of whole columns, their read-out and their format."""

import decimal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import steppe
from digests import CENTROID, DIGEST, SPREADS, arrow, check_digests, digest, read

INF, NAN = float("inf"), float("nan")


def build(values, device, max_centroids=1000):
    return steppe.tdigest(steppe.to_device(pa.array(values), device), max_centroids)


def merge(digests, device, max_centroids=1000):
    return steppe.merge_tdigest(steppe.to_device(digests, device), max_centroids)


@pytest.mark.parametrize(
    ("values", "percentiles", "expected"),
    [
        ([3, 11, 40, 41, 900], [0.4, 0.8], [11, 41]),
        ([2, 2, 3, 5, 9, 70000], [0.8, 0.9, 0.99], [9, 70000, 70000]),
        ([NAN, 4, INF, -INF], [0, 0.5, 1], [-INF, 4, INF]),
        ([NAN], [0, 0.5, 1], None),
        ([1, 2, 3, 4], [1, 0.5, 0, 0.5], [4, 2, 1, 2]),
        ([1, None], [], []),
        ([None, None], [0.5], None),
        (pa.array([], pa.int32()), [0.5], None),
    ],
)
def test_small_inputs_are_exact(device, values, percentiles, expected):
    assert read(build(values, device), percentiles, device) == [expected]


def test_merged_ties_stay_exact(device):
    parts = [build(values, device) for values in ([1] * 5000, [9] * 5000, [20])]
    merged = steppe.merge_tdigest(steppe.concatenate(parts))
    assert read(merged, [0.2, 0.8, 1], device) == [[1, 9, 20]]
    check_digests(merged, [np.array([1.0] * 5000 + [9] * 5000 + [20])], 1000)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize(("count", "max_centroids"), [(90, 30), (400, 1000), (6000, 100)])
def test_a_build_is_within_the_bound(device, spread, count, max_centroids):
    values = SPREADS[spread](np.random.default_rng(count), count)
    check_digests(build(values, device, max_centroids), [values], max_centroids)


@pytest.mark.parametrize("spread", SPREADS)
def test_a_large_build_is_within_the_bound(spread):
    values = SPREADS[spread](np.random.default_rng(1), 100_000)
    check_digests(build(values, "cpu"), [values], 1000)


@pytest.mark.parametrize("max_centroids", [25, 100, 333])
def test_the_bound_holds_where_every_cell_ends_in_a_leap(max_centroids):
    count = 20_000
    weights = arrow(build(np.arange(count), "cpu", max_centroids))[0]["centroids"].values.field(1)
    cells = np.repeat(np.arange(len(weights)), weights.to_numpy().astype(int))
    for values in (np.append(cells[1:], len(weights)), np.append(-1, cells[:-1]), 8.0**cells):
        values = values.astype(float)
        check_digests(build(values, "cpu", max_centroids), [values], max_centroids)


@pytest.mark.parametrize("spread", SPREADS)
@pytest.mark.parametrize("part_count", [2, 20])
def test_a_merge_is_within_the_bound(device, spread, part_count):
    values = SPREADS[spread](np.random.default_rng(2), 10_000)
    parts = np.array_split(values, part_count)
    digests = [build(part, "cpu", 100 * (1 + i % 2)) for i, part in enumerate(parts)]
    check_digests(merge(steppe.concatenate(digests), device, 100), [values], 100)


@pytest.mark.parametrize("cluster_count", [10, 20, 40, 100])
@pytest.mark.parametrize("part_count", [2, 7, 20])
def test_a_merge_of_many_narrow_clusters_is_within_twice_the_bound(cluster_count, part_count):
    rng = np.random.default_rng(0)
    values = rng.integers(0, cluster_count, 10_000) * 1e6 + rng.random(10_000)
    digests = [build(part, "cpu", 100) for part in np.array_split(values, part_count)]
    check_digests(merge(steppe.concatenate(digests), "cpu", 100), [values], 100, slack=2)


@pytest.mark.parametrize("spread", SPREADS)
def test_a_chain_of_a_thousand_merges_is_within_twice_the_bound(spread):
    values = SPREADS[spread](np.random.default_rng(3), 60 * 1001)
    first, *others = (steppe.tdigest(part, 100) for part in np.split(values, 1001))
    for other in others:
        first = steppe.merge_tdigest(steppe.concatenate([first, other]), 100)
    check_digests(first, [values], 100, slack=2)


def test_smooth_data_is_far_within_the_bound():
    values = np.arange(100_000.0)
    check_digests(build(values, "cpu"), [values], 1000, slack=0.2)


NUMBER_TYPES = [
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float16(), pa.float32()),
    *(pa.decimal32(7, 2), pa.decimal64(12, 0), pa.decimal128(30, 3), pa.decimal256(60, 20)),
]


@pytest.mark.parametrize("kind", NUMBER_TYPES, ids=str)
def test_numbers_of_every_type_are_taken_as_doubles(device, kind):
    values = pa.array([77, -100, None, 5, -1, 120], pa.int8()).cast(kind).slice(1)
    expected = digest((-100, 1), (-1, 1), (5, 1), (120, 1))
    assert arrow(build(values, device)) == pa.array([expected], DIGEST)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([2**64 - 1, 1], pa.uint64()), [1, 2.0**64]),
        (pa.array([decimal.Decimal("-0.25"), decimal.Decimal("1e20")]), [-0.25, 1e20]),
        (pa.array([decimal.Decimal("3e2")], pa.decimal128(3, -2)), [300, 300]),
        (pa.array([7, None, 2, 7]).dictionary_encode(), [2, 7]),
        (pa.RunEndEncodedArray.from_arrays([2, 5], [4.5, 1.5]), [1.5, 4.5]),
    ],
)
def test_extremes_of_unusual_columns(device, values, expected):
    assert read(build(values, device), [0, 1], device) == [expected]


@pytest.mark.parametrize(
    "kind",
    [
        *(pa.decimal32(9, 4), pa.decimal64(18, 7), pa.decimal128(38, 0), pa.decimal128(38, 25)),
        *(pa.decimal128(20, -30), pa.decimal256(76, 40), pa.decimal256(76, 76)),
    ],
    ids=str,
)
def test_decimals_become_the_nearest_doubles(device, kind):
    rng = np.random.default_rng(5)
    digits = ["".join(map(str, rng.integers(0, 10, 1 + i % kind.precision))) for i in range(150)]
    digits += ["11".ljust(count, "0") for count in range(2, kind.precision)]
    unscaled = getattr(pa, f"decimal{kind.bit_width}")(kind.precision, 0)
    values = [float(f"{sign}{text}e{-kind.scale}") for text in digits for sign in "+-"]
    integers = pa.array([int(sign + text) for text in digits for sign in "+-"], unscaled)
    means = arrow(build(integers.view(kind), device))[0]["centroids"].values.field(0)
    assert means.to_pylist() == sorted(values)


@pytest.mark.parametrize("count", [40, 4000])
def test_a_merge_refuses_to_write_a_weight_past_the_limit(device, count):
    digests = pa.array([digest((i, 1e200)) for i in range(count)], DIGEST)
    assert read(merge(digests, device, count), [0, 1], device) == [[0, count - 1]]
    with pytest.raises(OverflowError, match=r"merge_tdigest: .* over 1e200"):
        merge(digests, device, 10)


def test_null_and_empty_digests_add_nothing(device):
    rows = [
        digest((-9, 1)),
        digest((5, 2), low=4, high=6),
        digest(),
        digest((-7, 1)),
        digest((8, 1)),
    ]
    rows += [{"centroids": None, "min": None, "max": 99}]
    # The null row has centroids beneath it.
    is_null = pa.array([False, False, False, True, False, False])
    fields = pa.array(rows, DIGEST).flatten()
    digests = pa.StructArray.from_arrays(fields, fields=list(DIGEST), mask=is_null)
    on_device = steppe.to_device(digests.slice(1), device)
    expected = pa.array([digest((5, 2), (8, 1), low=4)], DIGEST)
    assert arrow(steppe.merge_tdigest(on_device)) == expected
    answers = arrow(steppe.percentile_approx(on_device, [0, 1]))
    assert answers.to_pylist() == [[4, 6], None, None, [8, 8], None]
    assert answers.offsets.to_pylist() == [0, 2, 2, 2, 4, 4]


def test_extremes_are_the_stated_ones_or_any_mean_beyond_them(device):
    wide, narrow = digest((2, 1), (3, 1), low=1, high=4), digest((0, 1), (5, 1), low=2, high=3)
    for row, expected in ((wide, [1, 4]), (narrow, [0, 5])):
        digests = pa.array([row], DIGEST)
        assert read(digests, [0, 1], device) == [expected]
        merged = arrow(merge(digests, device))[0].as_py()
        assert [merged["min"], merged["max"]] == expected


def test_no_digests(device):
    none = pa.array([], DIGEST)
    assert read(none, [0.5], device) == []
    assert arrow(merge(none, device)) == pa.array([digest()], DIGEST)


def test_fields_are_known_by_position_and_weights_may_be_fractions(device):
    centroid = pa.struct([("0", pa.float64()), ("1", pa.float64())])
    kind = pa.struct([("0", pa.large_list(centroid)), ("1", pa.float64()), ("2", pa.float64())])
    digests = pa.array([([(i, 0.25) for i in range(400)], 0, 399)] * 2, kind)
    merged = merge(digests, device, 50)
    assert arrow(merged)[0]["centroids"].values.field(1).sum().as_py() == 200
    assert read(merged, [0.5], device)[0][0] == pytest.approx(200, abs=4)


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (digest((2, 1), (1, 1), low=1, high=2), "do not ascend"),
        (digest(*[(i, 1) for i in range(300)], (0, 1), high=300), "do not ascend"),
        (digest((1, 1), (NAN, 1), (3, 1)), "mean is null or NaN"),
        (digest((1, 1), (None, 1), (3, 1)), "mean is null or NaN"),
        ({"centroids": [None], "min": 0, "max": 0}, "mean is null or NaN"),
        *((digest((1, 1), (2, weight)), "weight") for weight in (0, -1, NAN, INF, None)),
        (digest((1, 1), low=NAN), "min or max"),
        (digest((1, 1), low=2), "min or max"),
    ],
)
def test_a_malformed_digest_is_named_by_its_row(device, bad, complaint):
    digests = pa.array([digest((1, 1), (5, 3))] * 130 + [bad] * 200, DIGEST)
    with pytest.raises(ValueError, match=f"merge_tdigest: the digest in row 130 .*{complaint}"):
        merge(digests, device)
    with pytest.raises(ValueError, match=f"percentile_approx: the digest in row 130 .*{complaint}"):
        read(digests, [0.5], device)


@pytest.mark.parametrize("percentile", [-0.01, 1.01, NAN, INF])
def test_a_bad_percentile_is_named_by_its_row(percentile):
    with pytest.raises(ValueError, match="percentile_approx: row 1 of the percentiles"):
        steppe.percentile_approx(build([1], "cpu"), [0.5, percentile])


def test_bad_arguments_are_refused():
    for size in (-1, 0, 9, 1_000_001):
        with pytest.raises(ValueError, match=f"tdigest: max_centroids .* not {size}"):
            build([1], "cpu", size)
    for values in (["a"], [True], pa.array([digest()], DIGEST)):
        with pytest.raises(TypeError, match="tdigest: needs integers, floats or decimals"):
            build(values, "cpu")
    for digests in (pa.array([1.0]), pa.array([(1, 1)], CENTROID)):
        with pytest.raises(TypeError, match="merge_tdigest: needs digests"):
            steppe.merge_tdigest(digests)
        with pytest.raises(TypeError, match="percentile_approx: needs digests"):
            steppe.percentile_approx(digests, [0.5])


def test_a_stored_state_of_version_1_is_read(device):
    """The file holds the states of 0 to 999 for "many", 3 and 1 for "few" and a null for "none"."""
    with pa.ipc.open_file(Path(__file__).with_name("tdigest_v1.arrow")) as reader:
        state = steppe.to_device(reader.read_all(), device)
    result = pa.table(steppe.group_by_final(state, ordered=True))
    assert result["k"].to_pylist() == ["many", "few", "none"]
    groups = [np.arange(1000.0), np.array([3.0, 1]), np.array([])]
    check_digests(result["v_tdigest"], groups, 25)
    many, few, none = result["v_percentile_approx"].to_pylist()
    assert (many, few, none) == (pytest.approx([500, 950], abs=15), [1, 3], None)


def test_the_comparison_with_pyarrow_runs():
    script = Path(__file__).resolve().parents[2] / "bench" / "tdigest_peers.py"
    output = subprocess.check_output([sys.executable, script, "speed", "--rows", "50"], text=True)
    assert "Exponential, 100 keys" in output
