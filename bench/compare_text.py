"""Times each token function that pyarrow can be made to do, beside Steppe on each device.

Usage: compare_text.py [--megabytes N] [NAME...]

The text, the checks and the table are those of compare_strings.py.
"""

import pyarrow as pa
import pyarrow.compute as pc
from compare_strings import Case, main

import steppe


def words(text: pa.Array) -> pa.Array:
    """pyarrow keeps an empty piece for whitespace at either end."""
    return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text))


def only_ascii_words(text: pa.Array) -> pa.Array:
    """Text in which a token is what lies between two of RE2's word boundaries."""
    return pc.replace_substring_regex(text, "[^A-Za-z ]", "x")


def without_y(text: pa.Array) -> pa.Array:
    return pc.replace_substring(text, "y", "x")


CASES = [
    Case("tokenize", words),
    Case("count_tokens", lambda text: pc.list_value_length(words(text))),
    Case("normalize_spaces", lambda text: pc.binary_join(words(text), " ")),
    Case(
        "filter_tokens",
        lambda text: pc.replace_substring_regex(text, r"\b\w{1,3}\b", ""),
        (4,),
        only_ascii_words,
    ),
    Case(
        "replace_tokens",
        lambda text: pc.replace_substring_regex(text, r"\b(te|et|to|at|on)\b", "the"),
        (["te", "et", "to", "at", "on"], "the"),
        only_ascii_words,
    ),
    Case("generate_ngrams", lambda text: pc.binary_join_element_wise(text[:-1], text[1:], "_")),
    Case(
        "porter_stemmer_measure",
        lambda text: pc.count_substring_regex(text, "[aeiou][^aeiou]"),
        derive=without_y,
    ),
]

if __name__ == "__main__":
    main(CASES, __doc__, steppe.text)
