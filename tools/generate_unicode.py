"""Writes src/unicode/generated/ from the Unicode Character Database (UCD).

    python tools/generate_unicode.py /usr/share/unicode

The folder is an unpacked UCD.zip of the pinned version, such as Debian's unicode-data installs.
The data is © Unicode, Inc.; src/unicode/generated/NOTICE has its licence.
"""

import argparse
import sys
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import groupby
from pathlib import Path

VERSION = "15.0.0"
CODE_POINTS = 0x110000
OUTPUT = Path(__file__).resolve().parent.parent / "src/unicode/generated"

# In this order each group of categories, such as L or LC, is a range of positions.
CATEGORIES = (
    *("Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "No"),
    *("Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk", "So"),
    *("Zs", "Zl", "Zp", "Cc", "Cf", "Cs", "Co", "Cn"),
)

# These have joined or left the category Mn since version 8.0.
NONSPACING_CHANGED_SINCE_8 = {0x1734, 0x1885, 0x1886, 0xA9BD, 0x111C9}

Mappings = dict[int, list[int]]


@dataclass
class Database:
    folder: Path

    def records(self, name: str) -> Iterator[list[str]]:
        """The fields of each line of a file that is not a comment."""
        lines = (self.folder / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        if lines[0].startswith("#") and VERSION not in lines[0]:
            sys.exit(f"{name}.txt is not of Unicode {VERSION}: {lines[0]}")
        for line in lines:
            if data := line.partition("#")[0].strip():
                yield [field.strip() for field in data.split(";")]

    def values(self, name: str) -> Iterator[tuple[int, str]]:
        """Each code point that a file of ranges lists, with its value."""
        for span, value, *_ in self.records(name):
            first, _, last = span.partition("..")
            for code in range(int(first, 16), int(last or first, 16) + 1):
                yield code, value

    def having(self, name: str, *wanted: str) -> set[int]:
        return {code for code, value in self.values(name) if value in wanted}

    def aliases(self, of: str) -> list[list[str]]:
        """The names of each value of a property: the short one, the long one, and any others."""
        return [names for key, *names in self.records("PropertyValueAliases") if key == of]


def hexadecimal(codes: Iterable[int]) -> str:
    return ",".join(f"{code:#x}" for code in codes)


def array(element: str, name: str, rows: Iterable[str]) -> str:
    """A C++ array with a braced initialiser for each row."""
    body = textwrap.fill(" ".join(f"{{{row}}}," for row in rows), 100, break_on_hyphens=False)
    return f"constexpr {element} {name}[] = {{\n{body}\n}};\n"


def ranges(codes: set[int]) -> Iterator[tuple[int, int]]:
    for _, group in groupby(enumerate(sorted(codes)), lambda pair: pair[1] - pair[0]):
        members = [code for _, code in group]
        yield members[0], members[-1]


def properties(ucd: Database) -> Iterator[str]:
    category = "extracted/DerivedGeneralCategory"
    number = "extracted/DerivedNumericType"
    core = "DerivedCoreProperties"
    version_8 = {code for code, age in ucd.values("DerivedAge") if float(age) <= 8}
    sets = {
        "decimal": ucd.having(number, "Decimal"),
        "digit": ucd.having(number, "Decimal", "Digit"),
        "numeric": ucd.having(number, "Decimal", "Digit", "Numeric"),
        "alpha": ucd.having(category, "Lu", "Ll", "Lt", "Lm", "Lo"),
        "space": ucd.having(category, "Zs")
        | ucd.having("extracted/DerivedBidiClass", "WS", "B", "S"),
        "upper": ucd.having(core, "Uppercase"),
        "lower": ucd.having(core, "Lowercase"),
        "title": ucd.having(category, "Lt"),
        "case_ignorable": ucd.having(core, "Case_Ignorable"),
        "white_space": ucd.having("PropList", "White_Space"),
        "word": ucd.having(core, "Alphabetic")
        | ucd.having(category, "Mn", "Mc", "Me", "Nd", "Pc")
        | ucd.having("PropList", "Join_Control"),
        "format_in_8": ucd.having(category, "Cf") & version_8,
        "nonspacing_in_8": (ucd.having(category, "Mn") & version_8) ^ NONSPACING_CHANGED_SINCE_8,
    }
    for name, codes in sets.items():
        yield array("Range", name, map(hexadecimal, ranges(codes)))


@dataclass
class Shift:
    """Every `step`th code point from `first` to `last` maps to the one `distance` further on."""

    first: int
    last: int
    step: int
    distance: int


def shifts(mappings: Mappings) -> Iterator[str]:
    """The mappings to one code point. Most alphabets shift a block, or every other letter."""
    found: list[Shift] = []
    for code, to in sorted(mappings.items()):
        if len(to) > 1 or to == [code]:
            continue
        if found and (shift := found[-1]).distance == to[0] - code:
            step = code - shift.last
            if step == shift.step or (step == 2 and shift.first == shift.last):
                shift.last, shift.step = code, step
                continue
        found.append(Shift(code, code, 1, to[0] - code))
    return ("{:#x},{:#x},{},{}".format(*astuple(shift)) for shift in found)


def cases(ucd: Database) -> Iterator[str]:
    def parse(field: str) -> list[int]:
        return [int(code, 16) for code in field.split()]

    # Where each case stands in UnicodeData and in SpecialCasing, whose fifth field is a condition.
    for name, simple, full in ("lower", 13, 1), ("title", 14, 2), ("upper", 12, 3):
        mappings = {
            int(r[0], 16): parse(r[simple]) for r in ucd.records("UnicodeData") if r[simple]
        }
        mappings |= {
            int(r[0], 16): parse(r[full]) for r in ucd.records("SpecialCasing") if not r[4]
        }
        long = sorted((code, to) for code, to in mappings.items() if len(to) > 1)
        yield array("Shift", f"{name}_shifts", shifts(mappings))
        expansions = (f"{code:#x},{{{hexadecimal(to)}}}" for code, to in long)
        yield array("CaseMapping", f"{name}_expansions", expansions)
    folds = {int(r[0], 16): parse(r[2]) for r in ucd.records("CaseFolding") if r[1] in "CS"}
    yield array("Shift", "folded_shifts", shifts(folds))


def decompositions(ucd: Database) -> Iterator[str]:
    """One step of each canonical decomposition. Those for compatibility start with a <tag>."""
    rows = (
        hexadecimal(int(code, 16) for code in [r[0], *r[5].split(), "0"][:3])
        for r in ucd.records("UnicodeData")
        if r[5] and not r[5].startswith("<")
    )
    yield array("Decomposition", "decompositions", rows)


def classification(
    name: str, values: dict[int, int], missing: int, names: Iterable[tuple[list[str], int, int]]
) -> Iterator[str]:
    """A property that gives each code point a number, and the names of ranges of those numbers."""
    groups = groupby(range(CODE_POINTS), lambda code: values.get(code, missing))
    yield array("Run", f"{name}_runs", (f"{next(codes):#x},{value}" for value, codes in groups))
    rows = (
        f'"{alias}",{low},{high}'
        for aliases, low, high in names
        for alias in dict.fromkeys(alias.lower().replace("_", "") for alias in aliases)
    )
    yield array("Name", f"{name}_names", rows)


def categories(ucd: Database) -> Iterator[str]:
    def members(short: str) -> tuple[int, int]:
        prefixes = ("Lu", "Ll", "Lt") if short == "LC" else short
        found = [i for i, category in enumerate(CATEGORIES) if category.startswith(prefixes)]
        return found[0], found[-1]

    number = {category: i for i, category in enumerate(CATEGORIES)}
    values = {code: number[value] for code, value in ucd.values("extracted/DerivedGeneralCategory")}
    names = [(aliases, *members(aliases[0])) for aliases in ucd.aliases("gc")]
    return classification("category", values, number["Cn"], [*names, (["Any"], *members(""))])


def scripts(ucd: Database) -> Iterator[str]:
    aliases = ucd.aliases("sc")
    number = {names[1]: i for i, names in enumerate(aliases)}
    values = {code: number[value] for code, value in ucd.values("Scripts")}
    names = [(names, i, i) for i, names in enumerate(aliases)]
    return classification("script", values, number["Unknown"], names)


def header(arrays: Iterable[str]) -> str:
    return "\n".join(
        [
            f"// Written by tools/{Path(__file__).name} from the Unicode Character Database "
            f"{VERSION}.",
            "// The data is © 2022 Unicode, Inc., and modified in form: see NOTICE.",
            "// clang-format off\n#pragma once\n",
            '#include "unicode/tables.hpp"\n',
            "namespace steppe::unicode::tables {\n",
            *arrays,
            "}  // namespace steppe::unicode::tables\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes the tables of src/unicode/generated.")
    parser.add_argument("folder", type=Path, help=f"the Unicode Character Database {VERSION}")
    ucd = Database(parser.parse_args().folder)
    makers = properties, cases, decompositions, categories, scripts
    headers = {make.__name__: header(make(ucd)) for make in makers}
    for name, text in headers.items():
        (OUTPUT / f"{name}.hpp").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
