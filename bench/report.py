"""Rewrites the tables and the chart of docs/performance.md from bench/results."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

import matplotlib as mpl
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/performance.md"
SWEEP = "sweep.group_by."

Case = tuple[str, str]


def read(name: str) -> dict[Case, dict[str, str]]:
    with (ROOT / "bench/results" / name).open(newline="") as file:
        return {(row["operator"], row["shape"]): row for row in csv.DictReader(file)}


results = read("h100.csv")
ms = {case: float(row["ms"]) for case, row in results.items()}
libcudf_ms = {case: float(row["ms"]) for case, row in read("libcudf.csv").items()}


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(texts)} |\n"

    names = header.split(", ")
    return line(names) + "|---" * len(names) + "|\n" + "".join(map(line, rows))


def cases(prefix: str) -> list[Case]:
    return [case for case in ms if case[0].startswith(prefix)]


def floor(case: Case) -> float:
    return float(results[case]["floor_ms"])


def summary() -> str:
    def row(area: str) -> list[object]:
        gains = [libcudf_ms[case] / ms[case] for case in cases(area)]
        return [f"`{area}`", len(gains), f"{geometric_mean(gains):.1f}x", f"{min(gains):.2f}x"]

    areas = ["gather", "filter", "group_by"]
    return table("Area, Cases, Speed-up over libcudf, Least", map(row, areas))


def beside_libcudf(area: str) -> str:
    rows = (
        [f"{case[0].partition('.')[2]} {case[1]}".strip(), ms[case], floor(case), libcudf_ms[case]]
        for case in cases(area)
    )
    return table("Case, Steppe, Floor, libcudf", rows)


def shapes() -> str:
    rows = (
        [shape, ms[operator, shape], ms["sweep.filter", f"{shape}_keep50"]]
        for operator, shape in cases("sweep.gather")
    )
    return table("Columns and rows, Gather, Filter", rows)


def concatenate() -> str:
    rows = ([case[1], ms[case], floor(case)] for case in cases("sweep.concatenate"))
    return table("Case, Steppe, Floor", rows)


def distinct() -> str:
    rows = (
        [shape.removeprefix("keys"), ms[operator, shape], ms["sweep.distinct.exact", shape]]
        for operator, shape in cases("sweep.distinct.hyperloglog")
    )
    return table("Keys, HyperLogLog, Exact", rows)


def cardinality() -> str:
    """Draws the chart, and gives each input's steepest step."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    rows = []
    for operator in dict.fromkeys(operator for operator, _ in cases(SWEEP)):
        keys = [int(shape.removeprefix("keys")) for _, shape in cases(operator)]
        times = [ms[case] for case in cases(operator)]
        axes.loglog(keys, times, ".-", label=operator.removeprefix(SWEEP))
        step, after = max((times[i] / times[i - 1], keys[i]) for i in range(1, len(keys)))
        rows.append([operator.removeprefix(SWEEP), times[0], times[-1], f"{step:.2f}x", after])
    axes.set(xlabel="keys", ylabel="ms", title="Sum by key of 100M rows on an H100")
    axes.set_yticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "steppe"}):
        figure.savefig(PAGE.with_name("cardinality.svg"), metadata={"Date": None})
    return table("Input, One key, Most keys, Steepest step, At keys", rows)


def main() -> None:
    blocks = {
        make.__name__: make() for make in (summary, shapes, concatenate, distinct, cardinality)
    }
    blocks |= {area: beside_libcudf(area) for area in ("gather", "filter", "group_by")}
    text = re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{blocks[found[1]]}<!-- end -->",
        PAGE.read_text(),
        flags=re.DOTALL,
    )
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
