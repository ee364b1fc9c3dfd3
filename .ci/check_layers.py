"""Checks that each layer uses only those before it, and that only `exec` knows a back end."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The folders of src/, in order, each with its headers in include/steppe/.
LAYERS = {
    "exec": ["abi", "context", "device", "error", "memory"],
    "column": ["column", "table", "type"],
    "segments": [],
    "select": ["select"],
    "interop": ["interop"],
    "unicode": [],
    "strings": ["strings"],
    "regex": ["regex"],
    "text": ["text", "tokenizers"],
    "convert": ["convert"],
    "keys": ["distinct"],
    "tdigest": ["tdigest"],
    "aggregate": ["group_by"],
    "compute": ["compute"],
}
EVERYTHING = len(LAYERS)

INCLUDE = re.compile(r'#\s*include "(.+)"')
BACK_END = re.compile(
    r"__CUDA\w+|<<<|\b(thread|block)Idx|__(global|device|shared)__|\bcuda[A-Z]\w*\("
    r"|<(cuda|cub/|thrust/|omp\.h)|pragma omp|STEPPE_WITH_|exec/(cpu|cuda|emulated)/"
    r"|Backend::(cuda|emulated)"
)


def rank(name: str) -> int:
    """The position among the layers of a file, named as it would be included."""
    folder, entry = Path(name).with_suffix("").parts[:2]
    if (folder, entry) == ("steppe", "steppe"):
        return EVERYTHING
    for position, (layer, headers) in enumerate(LAYERS.items()):
        if folder == layer or (folder == "steppe" and entry in headers):
            return position
    sys.exit(f"{name} belongs to no layer: add it to LAYERS in {__file__}")


def complaints(path: Path, code: str) -> Iterator[str]:
    """What is wrong with one line of `code` in the file at `path`."""
    top, *rest = path.parts
    if (found := BACK_END.search(code)) and not path.is_relative_to("src/exec"):
        yield f"{found[0]} is back-end code, which belongs in src/exec"
    if top != "python" and (found := INCLUDE.match(code)):
        if top == "include" and not found[1].startswith("steppe/"):
            yield f"a public header cannot include {found[1]}"
        elif rank(found[1]) > rank("/".join(rest)):
            yield f"{found[1]} is in a later layer"


def main() -> None:
    found = [
        f"{path.relative_to(ROOT)}:{number}: {complaint}"
        for folder in ("include", "src", "python")
        for path in sorted((ROOT / folder).rglob("*.[ch]pp"))
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for complaint in complaints(path.relative_to(ROOT), line.partition("//")[0])
    ]
    sys.exit("\n".join(found) or None)


if __name__ == "__main__":
    main()
