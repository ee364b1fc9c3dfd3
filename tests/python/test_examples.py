"""The examples in the docs, the demo and the Python benchmark all run."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steppe

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    "api.md",
    "compute.md",
    "group_by.md",
    "interop.md",
    "streaming.md",
    "strings.md",
    "tdigest.md",
]


def examples(page, language):
    text = (ROOT / "docs" / page).read_text()
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def output_of(script, *arguments):
    return subprocess.check_output([sys.executable, ROOT / script, *arguments], text=True)


@pytest.mark.parametrize(
    "page", [*PAGES, "regex.md", "convert.md", "text.md", "tokenizers.md", "../README.md"]
)
def test_python_examples_hold(page):
    exec("\n".join(examples(page, "python")), {})


@pytest.mark.parametrize("page", PAGES)
def test_cpp_examples_are_the_tested_ones(page):
    tested = " ".join((ROOT / "tests" / "docs_test.cpp").read_text().split())
    for example in examples(page, "cpp"):
        assert " ".join(example.split()) in tested


def test_demo_reads_a_parquet_file(tmp_path):
    source = pa.table({"x": [0.5, float("nan"), None, 2], "n": [5, None, 9, 7]})
    source = source.append_column("kind", [["a", "b", "a", "a"]])
    pq.write_table(source, tmp_path / "table.parquet", row_group_size=3)
    output = output_of("examples/demo.py", tmp_path / "table.parquet")
    assert f"Back end: {steppe.devices()[0]}" in output
    assert "n: int64 [9, 7]" in output
    assert "n: int64 [9, 7, 5, null]" in output
    assert "n_max: int64 [9, null]" in output


def test_benchmark_runs_the_cases_it_is_given():
    header, *lines = output_of("bench/compare.py", "gather,struct_2x").splitlines()
    assert {"pyarrow", "cpu"} <= set(header.split())
    assert [line.split()[0] for line in lines] == ["gather,struct_2xi32_1_of_10_rows"]


def test_benchmark_checks_groups(capsys):
    bench = runpy.run_path(ROOT / "bench" / "compare.py")
    cases = [case for case in bench["group_by_cases"](100) if "1000" not in case.name]
    bench["compare"](cases, bench["contenders"]())
    assert "group_by.tpch_q1,2xi8_keys_5_sums_1_count_300" in capsys.readouterr().out
