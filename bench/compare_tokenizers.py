"""Checks and times the model tokenisers on real text, beside Hugging Face tokenizers and tiktoken.

Usage: compare_tokenizers.py [--row-characters N] MODELS TEXT...

MODELS is a folder with a folder for each model that holds its tokenizer.json, and each TEXT a UTF-8
file. Every id on every device is checked against each peer that is installed, and against the CPU.
A figure is the median MB/s, from text that is already on the device or, for a peer, in Python
strings. A peer is loaded afresh for each call, as it would remember the words of the last.
OMP_NUM_THREADS sets the threads of all of them.
"""

import argparse
import functools
import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pyarrow as pa
from compare import MILLION, measure

import steppe
from steppe import text

THREADS = int(os.environ.get("OMP_NUM_THREADS", len(os.sched_getaffinity(0))))
GPT2_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s"

Model = text.Vocabulary | text.BpeTokenizer
Peer = tuple[str, Callable[[list[str]], Any], Callable[[Any], list[int]]]


def load(path: Path) -> Model:
    is_bpe = "merges" in json.loads(path.read_bytes())["model"]
    kind = text.BpeTokenizer if is_bpe else text.Vocabulary
    return kind.from_tokenizer_json(path, ignore_lengths=True)


def peers(path: Path, model: Model) -> Iterator[Peer]:
    """Each with how it encodes rows, and how to read the ids of one of its results."""
    is_bpe = isinstance(model, text.BpeTokenizer)
    if find_spec("tokenizers"):
        import tokenizers

        tokenizers.set_max_threads(THREADS)
        encode = functools.partial(
            tokenizers.Tokenizer.from_file(str(path)).compile().encode_batch,
            add_special_tokens=False,
            encode_special_tokens=is_bpe,
            padding=None,
            truncation=None,
        )
        yield "tokenizers", encode, lambda encoding: encoding.ids
    if find_spec("tiktoken") and path.parent.name == "gpt2":
        import tiktoken

        ranks = {token: rank for rank, token in enumerate(model.tokens)}
        del ranks[b"<|endoftext|>"]
        gpt2 = tiktoken.Encoding("", pat_str=GPT2_PATTERN, mergeable_ranks=ranks, special_tokens={})
        yield "tiktoken", functools.partial(gpt2.encode_ordinary_batch, num_threads=THREADS), list


def ours(data: steppe.Column, model: Model, context: steppe.Context) -> steppe.Column:
    encode = text.bpe_encode if isinstance(model, text.BpeTokenizer) else text.subword_tokenize
    ids = encode(data, model, context=context)
    context.synchronize()
    return ids


def compare(path: Path, model: Model, rows: list[str]) -> Iterator[tuple[str, float]]:
    """The milliseconds of each device and each peer."""
    column = pa.array(rows)
    expected = pa.array(ours(steppe.to_host(column), model, steppe.Context("cpu")))
    for device in steppe.devices():
        context = steppe.Context(device)
        data = steppe.to_device(column, context=context)
        ids, ms = measure(functools.partial(ours, data, model, context))
        if not pa.array(ids).equals(expected):
            raise SystemExit(f"\n{device} differs from the CPU")
        yield device, ms
    seconds: dict[str, list[float]] = {}
    for _ in range(3):
        for name, encode, ids_of in peers(path, model):
            start = time.perf_counter()
            results = encode(rows)
            seconds.setdefault(name, []).append(time.perf_counter() - start)
            if not pa.array(map(ids_of, results), expected.type).equals(expected):
                raise SystemExit(f"\nthe ids differ from those of {name}")
            del results
    for name, times in seconds.items():
        yield name, 1000 * statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--row-characters", type=int, default=4000, help="the length of a row")
    parser.add_argument("models", type=Path, help="a folder of MODEL/tokenizer.json")
    parser.add_argument("texts", type=Path, nargs="+", help="files of UTF-8 text")
    options = parser.parse_args()
    paths = sorted(options.models.glob("*/tokenizer.json"))
    if not paths:
        parser.error(f"{options.models} has no MODEL/tokenizer.json")
    step = options.row_characters
    for path in paths:
        model = load(path)
        for file in options.texts:
            content = file.read_text(encoding="utf-8")
            rows = [content[start : start + step] for start in range(0, len(content), step)]
            megabytes = len(content.encode()) / MILLION
            print(f"{path.parent.name:30}{file.name:14}{megabytes:6.1f} MB", end="")
            for name, ms in compare(path, model, rows):
                print(f"  {name} {1000 * megabytes / ms:7.1f}", end="", flush=True)
            print()


if __name__ == "__main__":
    main()
