"""Inputs for the t-digest tests, and their oracle: the sorted values themselves."""

import numpy as np
import pyarrow as pa

import steppe

CENTROID = pa.struct([("mean", pa.float64()), ("weight", pa.float64())])
DIGEST = pa.struct(
    [("centroids", pa.list_(CENTROID)), ("min", pa.float64()), ("max", pa.float64())]
)

TAILS = np.geomspace(1e-6, 1e-2, 40)
PERCENTILES = np.unique(np.concatenate([np.linspace(0, 1, 2001), TAILS, 1 - TAILS]))

SPREADS = {
    "uniform": lambda rng, n: rng.random(n),
    "exponential": lambda rng, n: rng.exponential(size=n),
    "heavy_tailed": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "sorted": lambda rng, n: np.sort(rng.normal(size=n)),
    "tied": lambda rng, n: rng.zipf(1.8, n).astype(float),
    "lattice": lambda rng, n: rng.integers(0, 37, n).astype(float),
    "clustered": lambda rng, n: np.ldexp(1 + 1e-12 * rng.random(n), 300 * rng.integers(-2, 3, n)),
    "extreme": lambda rng, n: rng.choice([-np.inf, -1.7e308, 5e-324, 1.7e308, np.inf, np.nan], n),
}


def arrow(column):
    array = pa.chunked_array(column).combine_chunks()
    array.validate(full=True)
    return array


def digest(*centroids, low=None, high=None):
    """A row of DIGEST from (mean, weight) pairs."""
    means = [mean for mean, _ in centroids] or [0]
    return {
        "centroids": list(centroids),
        "min": means[0] if low is None else low,
        "max": means[-1] if high is None else high,
    }


def read(digests, percentiles, device):
    on_device = steppe.to_device(digests, device)
    return arrow(steppe.percentile_approx(on_device, percentiles)).to_pylist()


def bound(percentiles, count, max_centroids):
    return (0.2 + 4 * np.sqrt(percentiles * (1 - percentiles))) / max_centroids + 1 / count


def rank_errors(answers, ordered, percentiles):
    """How far each percentile is from one whose exact quantiles enclose its answer."""
    below = np.searchsorted(ordered, answers, "left") / len(ordered)
    through = np.searchsorted(ordered, answers, "right") / len(ordered)
    return np.maximum(np.maximum(below - percentiles, percentiles - through), 0)


def check_digests(digests, groups, max_centroids, slack=1):
    """Each of `digests` holds its invariants and its error bound for the values of its group."""
    digests = arrow(digests)
    assert digests.type == DIGEST
    answers = arrow(steppe.percentile_approx(digests, PERCENTILES))
    for row, answer, values in zip(digests, answers, groups, strict=True):
        ordered = np.sort(values[~np.isnan(values)])
        means, weights = (field.to_numpy() for field in row["centroids"].values.flatten())
        assert len(means) <= max_centroids
        assert (means[:-1] <= means[1:]).all()
        assert (weights > 0).all()
        assert weights.sum() == len(ordered)
        if len(ordered) == 0:
            assert not answer.is_valid
            continue
        assert (row["min"].as_py(), row["max"].as_py()) == (ordered[0], ordered[-1])
        for infinity in (-np.inf, np.inf):
            assert weights[means == infinity].sum() == (ordered == infinity).sum()
        found = answer.values.to_numpy()
        assert (found[0], found[-1]) == (ordered[0], ordered[-1])
        assert (found[:-1] <= found[1:]).all()
        if len(ordered) <= max_centroids // 2:
            ranks = np.maximum(np.ceil(PERCENTILES * len(ordered)).astype(int), 1)
            assert (found == ordered[ranks - 1]).all()
        errors = rank_errors(found, ordered, PERCENTILES)
        assert (errors / bound(PERCENTILES, len(ordered), max_centroids)).max() <= slack
