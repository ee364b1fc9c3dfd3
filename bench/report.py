"""Rewrites the tables and the charts of docs/performance.md from bench/results."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean, median

import matplotlib as mpl
from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/performance.md"
SWEEP = "sweep.group_by."
AREAS = ["gather", "filter", "group_by", "tdigest", "strings", "regex"]
ROW_BYTES = {"32B": 32, "256B": 256, "8KiB": 8 << 10, "1MiB": 1 << 20}
PROSE_BYTES = 256 << 20

Case = tuple[str, str]


def read(name: str) -> dict[Case, dict[str, str]]:
    with (ROOT / "bench/results" / name).open(newline="") as file:
        return {(row["operator"], row["shape"]): row for row in csv.DictReader(file)}


results = read("h100.csv")
ms = {case: float(row["ms"]) for case, row in results.items()}
# A case that was stopped counts with the time at which it was.
libcudf_ms = {case: float(row["ms"].lstrip(">")) for case, row in read("libcudf.csv").items()}


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
        return f"| {' | '.join(texts)} |\n"

    names = header.split(", ")
    return line(names) + "|---" * len(names) + "|\n" + "".join(map(line, rows))


def cases(prefix: str) -> list[Case]:
    return [case for case in ms if case[0].startswith(prefix)]


def operators(prefix: str) -> list[str]:
    return list(dict.fromkeys(operator for operator, _ in cases(prefix)))


def shared_cases(area: str) -> list[Case]:
    return [case for case in cases(area) if case in libcudf_ms]


def save(figure: Figure, name: str) -> None:
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "steppe"}):
        figure.savefig(PAGE.with_name(name), metadata={"Date": None})


def floor(case: Case) -> float:
    return float(results[case]["floor_ms"])


def summary() -> str:
    def row(area: str) -> list[object]:
        gains = [libcudf_ms[case] / ms[case] for case in shared_cases(area)]
        return [f"`{area}`", len(gains), f"{geometric_mean(gains):.1f}x", f"{min(gains):.2f}x"]

    return table("Area, Cases, Speed-up over libcudf, Least", map(row, AREAS))


def beside_libcudf(area: str) -> str:
    rows = (
        [
            f"{case[0].partition('.')[2]} {case[1]}".strip(),
            ms[case],
            floor(case),
            libcudf_ms.get(case, ""),
        ]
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
    for operator in operators(SWEEP):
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
    save(figure, "cardinality.svg")
    return table("Input, One key, Most keys, Steepest step, At keys", rows)


def strings() -> str:
    """Draws the chart, and gives each function's times."""
    names = operators("strings.")
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    lengths = list(ROW_BYTES.values())
    for label, times in (("Steppe", ms), ("libcudf", libcudf_ms)):
        rates = [[PROSE_BYTES / times[name, shape] / 1e6 for name in names] for shape in ROW_BYTES]
        axes.loglog(lengths, list(map(geometric_mean, rates)), ".-", label=label)
        axes.fill_between(lengths, list(map(min, rates)), list(map(max, rates)), alpha=0.15)
    axes.set(xlabel="bytes a row", ylabel="GB/s of input", title="String functions on an H100")
    axes.set_xticks(lengths, list(ROW_BYTES))
    axes.set_yticks([0.1, 1, 10, 100, 1000], ["0.1", "1", "10", "100", "1000"])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    save(figure, "row_length.svg")

    return by_row_length("strings")


def by_row_length(area: str) -> str:
    shapes = [*ROW_BYTES, "outliers"]
    rows = (
        [
            f"`{name.partition('.')[2]}`",
            *(ms[name, shape] for shape in shapes),
            libcudf_ms[name, "32B"],
            f"{max(libcudf_ms[name, shape] for shape in shapes):.4g}",
        ]
        for name in operators(f"{area}.")
    )
    return table(f"Function, {', '.join(shapes)}, libcudf 32B, libcudf worst", rows)


def texts() -> str:
    """Each shape's time for each byte moved, over that of the first."""
    names = operators("sweep.strings.")
    first, *others = dict.fromkeys(shape for _, shape in cases("sweep.strings."))

    def row(shape: str) -> list[object]:
        # A case that moves next to nothing is all latency.
        ratios = {
            name.removeprefix("sweep.strings."): ms[name, shape]
            / floor((name, shape))
            / (ms[name, first] / floor((name, first)))
            for name in names
            if floor((name, shape)) > 0.001
        }
        over = "; ".join(f"`{name}` {ratio:.1f}" for name, ratio in ratios.items() if ratio > 2.5)
        return [shape, f"{median(ratios.values()):.1f}", f"{max(ratios.values()):.1f}", over]

    return table("Text, Median, Most, Over 2.5", map(row, others))


def main() -> None:
    makers = (summary, shapes, concatenate, distinct, cardinality, strings, texts)
    blocks = {area: beside_libcudf(area) for area in AREAS}
    blocks["regex"] = by_row_length("regex")
    blocks |= {make.__name__: make() for make in makers}
    text = re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{blocks[found[1]]}<!-- end -->",
        PAGE.read_text(),
        flags=re.DOTALL,
    )
    PAGE.write_text(text)


if __name__ == "__main__":
    main()
