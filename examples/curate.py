"""Cleans a crawl for a language model, drops near-duplicates and tokenises what is left.

Usage: curate.py CRAWL.parquet VOCAB.txt BLOCKLIST.txt OUT.parquet

The crawl has a column "text" of strings or bytes. Memory follows the number of pages, and not their
text, which waits in a temporary file between the two passes.
"""

import argparse
import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

import steppe
from steppe import strings, text

EMAIL = strings.Regex(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")

# 20 bands of 13 hashes catch half of the pairs that are 77% alike, and nearly all from 90%.
BANDS, HASHES, WINDOW = 20, 260, 24
draw = random.Random(0).getrandbits
A, B = [draw(32) | 1 for _ in range(HASHES)], [draw(32) for _ in range(HASHES)]


def cleaned(pages: steppe.Column, blocked: list[str]) -> steppe.Column:
    pages = text.normalize_spaces(strings.repair_utf8(pages))
    words = text.count_tokens(pages)
    is_prose = (words >= 50) & (strings.count_characters(pages) <= words * 12)
    pages = steppe.filter(pages, is_prose & ~strings.contains_any(strings.to_lower(pages), blocked))
    return strings.replace_re(pages, EMAIL, "<email>")


def curate(
    crawl: steppe.Data, vocabulary: text.Vocabulary, blocked: list[str], memory_limit: int | None
) -> Iterator[pa.Table]:
    buckets = steppe.Aggregator("hash", [("page", "min")])
    count = 0

    def first_pass(batch: steppe.Table) -> steppe.Table:
        nonlocal count
        pages = cleaned(batch["text"], blocked)
        bands = text.lsh_bands(text.minhash(pages, 0, A, B, WINDOW), BANDS)
        buckets.add(steppe.Table({"hash": bands["hash"], "page": bands["row"] + count}))
        count += len(pages)
        return steppe.Table({"text": pages})

    def second_pass(batch: steppe.Table) -> steppe.Table:
        nonlocal count
        keep = steppe.to_device(is_original[count : count + len(batch)], batch.device)
        count += len(batch)
        pages = steppe.filter(batch["text"], keep)
        return steppe.Table({"text": pages, "ids": text.subword_tokenize(pages, vocabulary)})

    with tempfile.TemporaryFile() as file:
        schema = pa.schema({"text": pa.large_string()})
        with pa.ipc.new_stream(file, schema) as writer:
            for pages in steppe.map_batches(first_pass, crawl, memory_limit=memory_limit):
                writer.write(pa.table(pages).cast(schema))

        # A page is an original if it came first in every one of its buckets.
        firsts = np.from_dlpack(buckets.result()["page_min"].to_host())
        is_original = np.bincount(firsts, minlength=count) == BANDS
        count = file.seek(0)
        reader = pa.ipc.open_stream(file)
        yield from map(pa.table, steppe.map_batches(second_pass, reader, memory_limit=memory_limit))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("crawl", "vocabulary", "blocklist", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--memory-limit", type=int, help="in bytes")
    given = parser.parse_args()
    crawl = ds.dataset(given.crawl)
    lines = given.blocklist.read_text(encoding="utf-8-sig").lower().splitlines()
    results = curate(
        crawl.scanner(columns=["text"]).to_reader(),
        text.Vocabulary.from_file(given.vocabulary),
        [" ".join(line.split()) for line in lines if line.strip()],
        given.memory_limit,
    )
    first = next(results)
    kept = first.num_rows
    with pq.ParquetWriter(given.out, first.schema) as writer:
        writer.write(first)
        for result in results:
            writer.write(result)
            kept += result.num_rows
    print(f"Kept {kept} of {crawl.count_rows()} pages")


if __name__ == "__main__":
    main()
