"""The jobs of examples/, from files to answers."""

import csv
import io
import os
import runpy
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import steppe

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
TOOLS = Path(sys.executable).parent

Q1 = """
SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
       sum(l_extendedprice * (1 - l_discount)),
       sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
       avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
FROM read_parquet(?) WHERE l_shipdate <= DATE '1998-12-01' - INTERVAL 90 DAY
GROUP BY ALL ORDER BY ALL
"""


@pytest.fixture
def run(monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(EXAMPLES / script, run_name="__main__")
        return capsys.readouterr().out

    return run


def test_q1_equals_duckdbs(run, tmp_path):
    duckdb = pytest.importorskip("duckdb")
    generate = [TOOLS / "tpchgen-cli", "parquet", "--scale-factor", "0.05", "--tables", "lineitem"]
    subprocess.run([*generate, "--output-dir", tmp_path], check=True)
    path = tmp_path / "lineitem.parquet"
    _, *rows = csv.reader(io.StringIO(run("tpch_q1.py", path)))
    expected = duckdb.execute(Q1, [str(path)]).fetchall()
    assert len(rows) == 4
    for row, wanted in zip(rows, expected, strict=True):
        assert [*row[:2], *map(Decimal, row[2:6]), int(row[9])] == [*wanted[:6], wanted[9]]
        assert list(map(float, row[6:9])) == pytest.approx(wanted[6:9], abs=5.1e-7)


@pytest.mark.parametrize("options", [[], ["--spark"]])
def test_percentiles_span_all_files(run, request, tmp_path, options):
    if options:
        request.getfixturevalue("spark")
    rng = np.random.default_rng(1)
    hosts = rng.integers(5, size=60_000)
    times = rng.exponential(hosts + 1) + np.arange(60_000) / 60_000
    (tmp_path / "logs").mkdir()
    for part in range(6):
        table = pa.table({"host": hosts, "ms": times}).slice(10_000 * part, 10_000)
        pq.write_table(table, tmp_path / "logs" / f"{part}.parquet")
    run("percentiles.py", tmp_path / "logs", "host", "ms", tmp_path / "out.parquet", *options)
    rows = pq.read_table(tmp_path / "out.parquet").sort_by("host").to_pylist()
    assert [row["count"] for row in rows] == np.bincount(hosts).tolist()
    for row in rows:
        ranks = [np.mean(times[hosts == row["host"]] <= value) for value in row["p50_95_99"]]
        assert ranks == pytest.approx([0.5, 0.95, 0.99], abs=0.002)


def test_curation_keeps_the_first_clean_copy_of_each_page(run, tmp_path):
    rng = np.random.default_rng(2)
    words = [f"w{number}" for number in range(500)]
    pages = [" ".join(rng.choice(words, 150)) for _ in range(200)]
    crawl = [page.encode() for page in pages]
    crawl[3] = b"  " + crawl[3].replace(b" ", b" \n") + b" \xff"
    crawl[4] += b" ann@example.org"
    crawl += [b"too short", None, b"x" * 3000 + b" y" * 60, b"Buy CHEAP Pills " + crawl[0][::-1]]
    crawl += [page + b" w1" for page in crawl[10:20]]
    pq.write_table(pa.table({"text": crawl}), tmp_path / "crawl.parquet", row_group_size=50)
    (tmp_path / "vocab.txt").write_text("\n".join(["[UNK]", *words]))
    (tmp_path / "blocked.txt").write_bytes("\ufeffcheap pills\r\n\r\ncasino\r\n".encode())

    names = ["crawl.parquet", "vocab.txt", "blocked.txt", "out.parquet"]
    output = run("curate.py", *(tmp_path / name for name in names), "--memory-limit", 1 << 20)
    assert "Kept 200 of 214" in output
    result = pq.read_table(tmp_path / "out.parquet").to_pydict()
    pages[3] += " \ufffd"
    pages[4] += " <email>"
    assert result["text"] == pages
    assert result["ids"][-1] == [words.index(word) + 1 for word in pages[-1].split()]


def test_a_program_embeds_the_installed_library(tmp_path):
    build = Path(steppe.__file__).parents[2]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("the package is not in a build folder")
    folders = os.environ["PATH"].split(os.pathsep)
    path = os.pathsep.join([str(TOOLS), *(it for it in folders if not Path(it, "nvcc").exists())])
    for arguments in (
        ["--install", build, "--prefix", tmp_path],
        ["-S", EXAMPLES / "embed", "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={tmp_path}"],
        ["--build", tmp_path / "build"],
    ):
        subprocess.run(["cmake", *arguments], check=True, env={**os.environ, "PATH": path})
    small, large = subprocess.check_output([tmp_path / "build" / "embed"], text=True).splitlines()
    assert "refused 8000000 bytes" in small
    assert large == "With 64 MiB: 999000"
