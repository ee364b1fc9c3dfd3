"""Times each regex function that pyarrow also has, beside Steppe on each device.

Usage: compare_regex.py [--megabytes N] [NAME...]

The text, the checks and the table are those of compare_strings.py.
"""

import functools

import pyarrow as pa
import pyarrow.compute as pc
from compare_strings import Case, main, same

EMAIL = r"[a-z0-9._]+@[a-z]+\.[a-z]{2,}"
NAMED = "(?P<name>[A-Z][a-z]+) (?P<next>[a-z]+)"


def first_groups(text: pa.Array, pattern: str) -> pa.Array:
    """With null cells, where pyarrow has a null row."""
    rows = pc.extract_regex(text, pattern)
    return pa.StructArray.from_arrays(rows.flatten(), fields=list(rows.type))


CASES = [
    same("contains_re", pc.match_substring_regex, r"\d{3}-\d{2}-\d{4}"),
    same("contains_re/email", pc.match_substring_regex, EMAIL),
    same("contains_re/words", pc.match_substring_regex, "(?i)error|warning|fatal"),
    same("contains_re/common", pc.match_substring_regex, "[A-Z][a-z]+"),
    same("contains_re/tag", pc.match_substring_regex, "<[^>]+>"),
    Case("matches_re", functools.partial(pc.match_substring_regex, pattern="^[A-Z]"), ("[A-Z]",)),
    same("count_re", pc.count_substring_regex, "[A-Z][a-z]+"),
    Case("extract", functools.partial(first_groups, pattern=NAMED), (NAMED,)),
    same("replace_re", pc.replace_substring_regex, EMAIL, "<email>"),
    same("replace_re/common", pc.replace_substring_regex, " +", "_"),
    same("replace_with_backrefs", pc.replace_substring_regex, "([A-Z][a-z]+) ([a-z]+)", r"\2 \1"),
    same("split_record_re", pc.split_pattern_regex, "[,.] +"),
]

if __name__ == "__main__":
    main(CASES, __doc__)
