"""Input of any size as batches on a device, with reading, copying and computing overlapped.

Each stage is an iterator that a thread of its own keeps one item ahead of the next stage.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, TypeAlias, TypeVar

from steppe._core import Column, Context, Table, _Chunks, _join_on, to_host
from steppe._protocols import Data

Source: TypeAlias = Data | Iterable[Data]
_Rows: TypeAlias = Table | Column
_Item = TypeVar("_Item")

DEFAULT_MEMORY_LIMIT = 2 << 30

_PROTOCOLS = [
    f"__arrow_c_{kind}__" for kind in ("array", "stream", "device_array", "device_stream")
]


def batches(
    source: Source,
    *,
    device: str | None = None,
    memory_limit: int | None = DEFAULT_MEMORY_LIMIT,
    progress: bool = False,
) -> Generator[Any, None, None]:
    """The rows of `source` in order, as tables or columns on `device`.

    `source` is an Arrow stream or table, or an iterable of them. It is read on another thread, and
    its chunks are cut or joined to a size at which the device's default context, with all that the
    loop's body allocates, stays under `memory_limit` bytes. `progress` draws a bar with tqdm.

    >>> for batch in steppe.batches(pyarrow.dataset.dataset("logs/").scanner().to_reader()):
    ...     aggregator.add(batch)
    """
    limit = DEFAULT_MEMORY_LIMIT if memory_limit is None else memory_limit
    if limit <= 0:
        raise ValueError(f"batches: memory_limit must be positive, not {limit}")
    is_one = any(hasattr(source, name) for name in [*_PROTOCOLS, "__dlpack__"])
    if not is_one and (isinstance(source, str | bytes) or not isinstance(source, Iterable)):
        kind = type(source).__name__
        raise TypeError(f"batches: source must be Arrow data or an iterable of it, not {kind}")
    parts: Any = [source] if is_one else source
    total = len(source) if isinstance(source, _Rows) else getattr(source, "num_rows", None)
    return _batches(parts, _Budget(Context.default_for(device), limit), progress, total)


def map_batches(
    function: Callable[[Any], Data],
    source: Source,
    *,
    device: str | None = None,
    memory_limit: int | None = DEFAULT_MEMORY_LIMIT,
    progress: bool = False,
) -> Generator[Any, None, None]:
    """`function(batch)` for each of `batches(source, ...)`, in order and on the host.

    If a batch raises, the results of all earlier ones come first, and none after it.

    >>> for kept in steppe.map_batches(lambda batch: steppe.filter(batch, batch["ok"]), reader):
    ...     writer.write(pyarrow.table(kept))
    """
    inputs = batches(source, device=device, memory_limit=memory_limit, progress=progress)
    return _results(function, inputs)


class _Budget:
    """The size of the next batch, steered by the memory that the last one took."""

    # Up to four batches are on the device at once, and the rest is for scratch and results. The
    # first ones are small, as nothing is known yet of what the work on them takes.
    LARGEST, FIRST, SMALLEST = 1 / 8, 1 / 64, 1 / 256
    AIM = 0.6

    def __init__(self, context: Context, limit: int) -> None:
        self.context = context
        self.limit = limit
        self.batch_bytes = limit * self.FIRST
        self.held_before = context.counters.live_bytes
        context.reset_counters()

    def learn(self, batch_bytes: int) -> None:
        used = max(self.context.counters.peak_bytes - self.held_before, 1)
        self.context.reset_counters()
        share = batch_bytes / used * self.AIM
        self.batch_bytes = self.limit * min(max(share, self.SMALLEST), self.LARGEST)


def _batches(
    parts: Iterable[Data], budget: _Budget, progress: bool, total: int | None
) -> Generator[_Rows, None, None]:
    with ExitStack() as stack:
        stopped = threading.Event()
        stack.callback(stopped.set)
        if progress:
            from tqdm.auto import tqdm

            bar = stack.enter_context(tqdm(total=total, unit=" rows", unit_scale=True))
        device = budget.context.device
        groups = _ahead(_grouped(_chunks(parts, stopped), budget))
        for batch, size in _ahead((_join_on(group, device), size) for group, size in groups):
            yield batch
            budget.learn(size)
            if progress:
                bar.update(len(batch))


def _results(
    function: Callable[[Any], Data], inputs: Generator[Any, None, None]
) -> Generator[Any, None, None]:
    downloads: deque[Future[Any]] = deque()
    with closing(inputs), ThreadPoolExecutor(1, "steppe") as pool:
        while True:
            try:
                if (batch := next(inputs, None)) is None:
                    break
                downloads.append(pool.submit(to_host, function(batch)))
            except Exception:
                yield from (download.result() for download in downloads)
                raise
            if len(downloads) > 1:
                yield downloads.popleft().result()
        yield from (download.result() for download in downloads)


def _ahead(items: Iterator[_Item]) -> Iterator[_Item]:
    # Nothing waits for the thread, so a source that stalls cannot hold up a Ctrl-C.
    pool = ThreadPoolExecutor(1, "steppe")
    try:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _chunks(parts: Iterable[Data], stopped: threading.Event) -> Iterator[_Rows]:
    for part in parts:
        chunks = _Chunks(part)
        while (chunk := chunks.read()) is not None:
            yield chunk
            if stopped.is_set():
                return


def _grouped(chunks: Iterator[_Rows], budget: _Budget) -> Iterator[tuple[list[_Rows], int]]:
    """Pieces that make a batch together, and their bytes. Only an empty input has an empty one."""
    group: list[_Rows] = []
    size = dictionaries = 0
    empty: _Rows | None = None
    has_rows = False
    try:
        for rest in chunks:
            empty = None if (has_rows := has_rows or len(rest) > 0) else rest
            # Chunks often share their dictionaries, so those count only when they seem to change.
            shared = rest[:0].nbytes
            size += shared if group and shared != dictionaries else 0
            dictionaries = shared
            while len(rest) > 0:
                rows = _rows_within(rest, max(budget.batch_bytes - size, 0), shared)
                if rows == len(rest) or not group:
                    piece, rest = rest[: max(rows, 1)], rest[max(rows, 1) :]
                    group.append(piece)
                    size += piece.nbytes - shared
                if len(rest) > 0 or size >= budget.batch_bytes:
                    yield group, size
                    group, size = [], 0
    except Exception:
        if group:
            yield group, size
        raise
    if group or empty is not None:
        yield group if empty is None else [empty], size


def _rows_within(chunk: _Rows, room: float, shared: int) -> int:
    """About as many of its first rows as have `room` bytes, beyond the `shared` ones."""
    rows = len(chunk)
    while rows > 0 and (size := chunk[:rows].nbytes - shared) > room:
        rows = int(rows * min(room / size, 0.9))
    return rows
