"""Sets Steppe's t-digest beside its peers, with a size of 1,000 where a peer has the choice.

`speed` times a percentile of each group on each device and in pyarrow, in milliseconds.
`error` draws docs/tdigest_error.svg: the rank error of Steppe, pyarrow and DuckDB.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from compare import MILLION, measure

import steppe

CHART = Path(__file__).resolve().parents[1] / "docs/tdigest_error.svg"
SIZE = 1000

rng = np.random.default_rng(0)

SPREADS: dict[str, Callable[[int], np.ndarray]] = {
    "Exponential": lambda rows: rng.exponential(size=rows),
    "Heavy-tailed (Pareto)": lambda rows: rng.pareto(0.5, rows),
    "Sorted (normal)": lambda rows: np.sort(rng.normal(size=rows)),
    "Tied (geometric)": lambda rows: rng.geometric(0.01, rows).astype(float),
}


def by_steppe(table: steppe.Table, keys: list[str], context: steppe.Context) -> steppe.Table:
    wanted = steppe.Aggregation("v", "percentile_approx", percentiles=[0.95], max_centroids=SIZE)
    result = steppe.group_by(table, keys, [wanted], context=context)
    context.synchronize()
    return result


def by_pyarrow(table: pa.Table, keys: list[str]) -> pa.Table:
    options = pc.TDigestOptions(q=0.95, delta=SIZE)
    return table.group_by(keys).aggregate([("v", "tdigest", options)])


def report_speed(rows: int) -> None:
    print(f"{f'{rows} rows':32}{'pyarrow':>12}", *(f"{name:>11}" for name in steppe.devices()))
    shapes = [(name, 1) for name in SPREADS] + [("Exponential", 100), ("Exponential", 10_000)]
    for name, groups in shapes:
        table = pa.table({"k": rng.integers(groups, size=rows), "v": SPREADS[name](rows)})
        table = pa.Table.from_batches(table.to_batches(1 << 17))
        keys = ["k"] if groups > 1 else []
        times = [measure(functools.partial(by_pyarrow, table, keys))[1]]
        for device in steppe.devices():
            placed, context = steppe.to_device(table, device), steppe.Context(device)
            times.append(measure(functools.partial(by_steppe, placed, keys, context))[1])
        print(f"{f'{name}, {groups} keys':32}" + "".join(f"{ms:12.2f}" for ms in times), flush=True)


def answers(values: np.ndarray, percentiles: np.ndarray) -> dict[str, np.ndarray]:
    import duckdb

    table, wanted = pa.table({"v": values}), percentiles.tolist()
    ours = steppe.percentile_approx(steppe.tdigest(table["v"], SIZE), wanted)
    query = duckdb.from_arrow(table).aggregate(f"approx_quantile(v, {wanted}::float[])")
    return {
        "Steppe": pa.chunked_array(ours)[0].values.to_numpy(),
        "pyarrow": pc.tdigest(table["v"], wanted, delta=SIZE).to_numpy(),
        "DuckDB (fixed size)": np.array(query.fetchall()[0][0]),
    }


def draw_errors(rows: int) -> None:
    import matplotlib as mpl
    from matplotlib.figure import Figure

    # Each point is the worst of a band of percentiles.
    bands = (1 / (1 + np.exp(-np.linspace(-9, 9, 24 * 100)))).reshape(24, 100)
    percentiles, middles = bands.ravel(), bands[:, 50]
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "steppe", "font.size": 9})
    figure = Figure(figsize=(8, 5), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey=True).ravel()
    for panel, (title, draw) in zip(panels, SPREADS.items(), strict=True):
        values = draw(rows)
        ordered = np.sort(values)
        for name, found in answers(values, percentiles).items():
            below, through = (np.searchsorted(ordered, found, s) / rows for s in ("left", "right"))
            errors = np.maximum(below - percentiles, percentiles - through).clip(min=1 / rows)
            panel.plot(middles, errors.reshape(bands.shape).max(axis=1), label=name)
        bound = (0.2 + 4 * np.sqrt(middles * (1 - middles))) / SIZE + 1 / rows
        panel.plot(middles, bound, "k--", linewidth=1, label="Steppe's bound")
        panel.set(title=title, xscale="logit", yscale="log")
        ticks = [0.001, 0.1, 0.5, 0.9, 0.999]
        panel.set_xticks(ticks, [str(tick) for tick in ticks])
        panel.yaxis.set_major_formatter("{x:.0e}")
        panel.minorticks_off()
    figure.supxlabel("Percentile", fontsize=9)
    figure.supylabel("Rank error", fontsize=9)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(CHART, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "error"])
    parser.add_argument("--rows", type=int, help="default: 20 million for speed, 1 for error")
    arguments = parser.parse_args()
    if arguments.what == "speed":
        report_speed(arguments.rows or 20 * MILLION)
    else:
        draw_errors(arguments.rows or MILLION)


if __name__ == "__main__":
    main()
