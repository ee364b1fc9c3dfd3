"""steppe.batches and steppe.map_batches."""

import gc
import os
import signal
import threading
import time

import numpy as np
import pyarrow as pa
import pytest

import steppe
from arrays import random_table


def numbered(count):
    return pa.table({"n": np.arange(count), "text": [f"row {n}" for n in range(count)]})


def joined(batches):
    return pa.concat_tables(map(pa.table, batches))


def reader_of(table, rows, fails=False):
    def chunks():
        yield from table.to_batches(rows)
        if fails:
            raise OSError("the disk is gone")

    return pa.RecordBatchReader.from_batches(table.schema, chunks())


def live_bytes(device):
    """Once the threads of a stream that was left have ended."""
    while threads := [it for it in threading.enumerate() if it.name.startswith("steppe")]:
        gc.collect()
        threads[0].join(0.1)
    gc.collect()
    return steppe.Context.default_for(device).counters.live_bytes


@pytest.mark.parametrize("rows", [7, 300, 5000])
def test_chunks_are_cut_or_joined_and_keep_their_order(device, rows):
    table = numbered(5000)
    batches = list(steppe.batches(reader_of(table, rows), device=device, memory_limit=1 << 20))
    assert joined(batches) == table
    assert {batch.device for batch in batches} == {device}
    assert 1 < len(batches) < 40
    assert max(batch.nbytes for batch in batches) <= (1 << 20) / 8


def test_every_type_goes_through(device):
    table = random_table(np.random.default_rng(1), 60)
    batches = steppe.batches([table[:25], table[25:]], device=device, memory_limit=1 << 20)
    assert repr([row for batch in batches for row in pa.table(batch).to_pylist()]) == repr(
        table.to_pylist()
    )


def test_long_rows_and_large_dictionaries_neither_stall_nor_split(device):
    skewed = pa.array(["x" * 20_000] + ["y"] * 500 + ["z" * 20_000])
    batches = list(steppe.batches(skewed, device=device, memory_limit=1 << 20))
    assert pa.concat_arrays(list(map(pa.array, batches))) == skewed
    assert len(batches) < 10
    coded = pa.DictionaryArray.from_arrays(np.arange(1000) % 502, skewed)
    assert len(list(steppe.batches(coded, device=device, memory_limit=1 << 20))) < 10
    chunks = pa.chunked_array([coded[first : first + 10] for first in range(0, 1000, 10)])
    assert len(list(steppe.batches(chunks, device=device, memory_limit=1 << 20))) < 10


def test_slices_of_views_count_their_own_bytes():
    views = pa.array(["x" * 100] * 5000, pa.string_view())
    assert 11_600 <= steppe.Column(views[:100]).nbytes < 11_700


def test_an_empty_input_gives_its_schema_once(device):
    table = numbered(0)
    for source in (table, reader_of(table, 1), [table, table]):
        (batch,) = steppe.batches(source, device=device)
        assert pa.table(batch) == table
    assert list(steppe.batches([], device=device)) == []
    assert len(list(steppe.batches([table, numbered(3), table], device=device))) == 1


def test_ten_times_the_limit_goes_through_under_it(device):
    limit = 60_000
    table = pa.table({"text": ["word " * 20] * 6_000})
    assert table.nbytes > 10 * limit
    context = steppe.Context.default_for(device)
    before, peaks = live_bytes(device), []

    def swell(batch):
        swollen = steppe.strings.repeat_strings(batch["text"], 12)
        peaks.append(context.counters.peak_bytes - before)
        return steppe.strings.count_bytes(swollen)

    results = steppe.map_batches(swell, table, device=device, memory_limit=limit)
    assert sum(sum(pa.array(sizes).to_pylist()) for sizes in results) == 1200 * 6_000
    assert limit / 4 < max(peaks) < limit


def test_group_by_takes_a_stream(device):
    table = pa.table({"k": np.arange(20_000) % 7, "v": np.arange(20_000)})
    aggregator = steppe.Aggregator("k", [("v", "sum")], ordered=True)
    for batch in steppe.batches(table, device=device, memory_limit=table.nbytes * 10):
        aggregator.add(batch)
    assert pa.table(aggregator.result()) == table.group_by("k").aggregate([("v", "sum")])


@pytest.mark.parametrize("in_source", [False, True])
def test_a_failure_comes_after_every_earlier_row_and_leaks_nothing(device, in_source):
    table = numbered(3000)
    before, seen, results = live_bytes(device), [], []

    def function(batch):
        if len(seen) == 3 and not in_source:
            raise ZeroDivisionError
        seen.append(len(batch))
        return steppe.filter(batch, batch["n"] >= 0)

    source = reader_of(table, 100, fails=in_source)
    stream = steppe.map_batches(function, source, device=device, memory_limit=200_000)
    error, message = (RuntimeError, "the disk is gone") if in_source else (ZeroDivisionError, None)
    with pytest.raises(error, match=message):
        results.extend(stream)
    assert joined(results) == table[: 3000 if in_source else sum(seen)]
    assert list(stream) == []
    results.clear()
    assert live_bytes(device) == before


def test_the_next_batch_is_read_during_the_work_but_not_the_whole_source(device):
    read, is_ahead = [], threading.Event()

    def source():
        for number in range(1000):
            read.append(number)
            if number == 2:
                is_ahead.set()
            yield numbered(10)

    for _ in steppe.batches(source(), device=device, memory_limit=15_000):
        assert is_ahead.wait(60)
        break
    live_bytes(device)
    assert len(read) < 20


def test_ctrl_c_does_not_wait_for_a_stalled_source(device):
    may_go_on = threading.Event()

    def source():
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)
        may_go_on.wait()
        yield numbered(1)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(steppe.map_batches(lambda batch: batch, source(), device=device))
    finally:
        may_go_on.set()
        signal.signal(signal.SIGINT, previous)


def test_progress_counts_rows(capsys):
    pytest.importorskip("tqdm")
    list(steppe.batches(numbered(500), device="cpu", progress=True))
    assert "500/500" in capsys.readouterr().err


def test_bad_arguments_raise_at_the_call():
    with pytest.raises(ValueError, match="memory_limit"):
        steppe.map_batches(len, numbered(1), memory_limit=0)
    with pytest.raises(TypeError, match="not str"):
        steppe.batches("table.parquet")
    with pytest.raises(ValueError, match="'tpu'"):
        steppe.batches(numbered(1), device="tpu")
