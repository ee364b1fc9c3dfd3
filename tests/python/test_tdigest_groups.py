"""T-digests as aggregations: in one call, in steps and beside the others."""

import numpy as np
import pyarrow as pa
import pytest

import steppe
from digests import DIGEST, SPREADS, check_digests, digest, read
from steppe import Aggregation

DIGESTS = Aggregation("v", "tdigest", name="d", max_centroids=40)
MEDIANS = Aggregation("v", "percentile_approx", name="p", percentiles=[0.5, 0.1], max_centroids=40)


def skewed(spread, rows=3000):
    """Groups of every size from 1 to over a third of the rows."""
    rng = np.random.default_rng(rows)
    return pa.table({"k": rng.zipf(1.5, rows), "v": SPREADS[spread](rng, rows)})


def group_by(table, device, *arguments, **options):
    result = pa.table(steppe.group_by(steppe.to_device(table, device), *arguments, **options))
    result.validate(full=True)
    return result


def values_by_key(table, result):
    keys, values = table["k"].to_numpy(), table["v"].to_numpy()
    return [values[keys == key] for key in result["k"].to_numpy()]


def test_empty_digests_merge_to_empty_ones(device):
    table = pa.table({"k": [1, 2, 3, 1], "d": pa.array([digest()] * 4, DIGEST)})
    merged = group_by(table, device, "k", [("d", "merge_tdigest")])["d_merge_tdigest"]
    assert merged.to_pylist() == [digest()] * 3
    assert read(merged, [0.5], device) == [None] * 3


def test_a_group_of_nulls_has_no_answers(device):
    table = pa.table({"k": [1, 2, 3], "v": [8, None, 2]})
    wanted = Aggregation("v", "percentile_approx", percentiles=[0, 1])
    answers = group_by(table, device, "k", [wanted], ordered=True)["v_percentile_approx"].chunk(0)
    assert answers.to_pylist() == [[8, 8], None, [2, 2]]
    assert len(answers.values) == 4


@pytest.mark.parametrize("spread", SPREADS)
def test_groups_of_any_size_are_within_the_bound(device, spread):
    table = skewed(spread)
    result = group_by(table, device, "k", [DIGESTS])
    check_digests(result["d"], values_by_key(table, result), 40)


@pytest.mark.parametrize("spread", ["exponential", "sorted", "tied", "extreme"])
def test_digests_merge_by_key(device, spread):
    table = skewed(spread)
    table = table.append_column("part", [np.arange(len(table)) // 300])
    parts = group_by(table, "cpu", ["k", "part"], [DIGESTS])
    result = group_by(parts, device, "k", [Aggregation("d", "merge_tdigest", max_centroids=40)])
    check_digests(result["d_merge_tdigest"], values_by_key(table, result), 40)


@pytest.mark.parametrize(
    "key",
    [
        lambda k: pa.array([f"key number {n}" * (1 + n % 30) for n in k]),
        lambda k: pa.array([None if n == 2 else n / 2 for n in k]),
        lambda k: pa.array([[n, n] for n in k]),
        lambda k: pa.array(k).dictionary_encode(),
    ],
    ids=["string", "nullable", "list", "dictionary"],
)
def test_keys_of_any_type(device, key):
    table = skewed("uniform", 500)
    keyed = table.append_column("key", key(table["k"].to_pylist()))
    result = group_by(keyed, device, "key", [DIGESTS, Aggregation("k", "first", name="k")])
    check_digests(result["d"], values_by_key(table, result), 40)


@pytest.mark.parametrize("keys", [["k"], []])
@pytest.mark.parametrize("share", [0, 0.7])
def test_masks_apply_beside_other_aggregations(device, keys, share):
    rng = np.random.default_rng(4)
    k, v = rng.integers(0, 9, 400), rng.integers(0, 99, 400)
    outer, inner, is_null = rng.random(400) < share, k % 3 > 0, rng.random(400) < 0.2
    table = pa.table({"k": k, "v": pa.array(v, mask=is_null), "outer": outer, "inner": inner})
    wanted = [(None, "count_all"), Aggregation("v", "tdigest", where="inner"), ("v", "mean")]
    result = group_by(table, device, keys, wanted, where="outer", ordered=True)
    others = group_by(table, device, keys, wanted[::2], where="outer", ordered=True)
    assert result.drop_columns("v_tdigest") == others
    members = [k == key for key in result["k"].to_numpy()] if keys else [True]
    groups = [v[member & outer & inner & ~is_null].astype(float) for member in members]
    check_digests(result["v_tdigest"], groups, 1000)


def test_masks_leave_malformed_digests_unread(device):
    digests = pa.array([digest((1, 1)), digest((9, -1)), digest((3, 1))], DIGEST)
    table = pa.table({"k": [1, 1, 1], "d": digests, "keep": [True, False, True]})
    for inner, outer in ((None, "keep"), ("keep", None)):
        wanted = Aggregation("d", "percentile_approx", name="p", percentiles=[0, 1], where=inner)
        assert group_by(table, device, "k", [wanted], where=outer)["p"].to_pylist() == [[1, 3]]
    with pytest.raises(ValueError, match="group_by: the digest in row 1 for 'd_merge_tdigest'"):
        group_by(table, device, "k", [("d", "merge_tdigest")])


def test_steps_give_what_one_call_does(device):
    table = skewed("exponential", 1500)
    wanted = [DIGESTS, ("k", "count_distinct"), MEDIANS, ("v", "max")]
    batches = [steppe.to_device(table.slice(first, 500), device) for first in (0, 500, 1500, 1000)]
    a, b, *others = (steppe.group_by_partial(batch, "k", wanted) for batch in batches)
    merged = steppe.group_by_merge(steppe.concatenate([a, b]))
    aggregator = steppe.Aggregator("k", wanted)
    for batch in batches:
        aggregator.add(batch)
    for final in (
        steppe.group_by_final(steppe.concatenate([merged, *others])),
        aggregator.result(),
    ):
        result = pa.table(final)
        groups = values_by_key(table, result)
        check_digests(result["d"], groups, 40, slack=2)
        assert result["v_max"].to_pylist() == [values.max() for values in groups]
        assert np.allclose(result["p"].to_pylist(), read(result["d"], [0.5, 0.1], "cpu"))


def test_a_state_keeps_its_percentiles_exactly():
    wanted = Aggregation("v", "percentile_approx", name="a:b", percentiles=[1 / 3, 1e-9, 1])
    state = steppe.group_by_partial(pa.table({"v": [1, 2, 3]}), [], [wanted])
    tag = "steppe:1:percentile_approx:none:1000,0.3333333333333333,1e-09,1:raise:a:b"
    assert pa.table(state).schema == pa.schema([(tag, DIGEST)])
    assert pa.table(steppe.group_by_final(state)).to_pydict() == {"a:b": [[1, 1, 3]]}


@pytest.mark.parametrize(
    ("tag", "kind", "complaint"),
    [
        ("tdigest:none:3", DIGEST, "max_centroids of 'x'"),
        ("tdigest:none:100,0.5", DIGEST, "not the name of a state column"),
        ("percentile_approx:none:100,", DIGEST, "not the name of a state column"),
        ("percentile_approx:none:100", DIGEST, "at least one percentile"),
        ("percentile_approx:none:100,0.5,2", DIGEST, "row 1 of the percentiles of 'x'"),
        ("tdigest:none:100", pa.struct(list(DIGEST)[:2]), "needs the fields of a digest"),
        ("tdigest:none:100", pa.struct([*list(DIGEST)[:2], ("max", pa.int8())]), "the fields"),
    ],
)
def test_a_malformed_state_is_refused(tag, kind, complaint):
    with pytest.raises(ValueError, match=complaint):
        steppe.group_by_final(pa.table({f"steppe:1:{tag}:raise:x": pa.array([None], kind)}))


@pytest.mark.parametrize(
    ("wanted", "error", "complaint"),
    [
        (("v", "percentile_approx"), ValueError, "at least one percentile"),
        (Aggregation("v", "percentile_approx", percentiles=[7]), ValueError, "row 0 of the"),
        (Aggregation("v", "percentile_approx", percentiles=0.5), TypeError, "percentiles cannot"),
        (Aggregation("v", "tdigest", max_centroids=0), ValueError, "max_centroids of 'v_tdigest'"),
        (("v", "merge_tdigest"), TypeError, "cannot take the merge_tdigest of 'v'"),
        (("s", "tdigest"), TypeError, "cannot take the tdigest of 's'"),
    ],
)
def test_a_bad_aggregation_is_refused(wanted, error, complaint):
    with pytest.raises(error, match=f"group_by: .*{complaint}"):
        steppe.group_by(pa.table({"v": [1], "s": ["a"]}), [], [wanted])
