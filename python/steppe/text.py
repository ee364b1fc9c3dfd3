"""Tokens, n-grams, edit distance, MinHash and model tokenisers, for rows of any length.

The rules of `steppe.strings` hold here too: each function takes a column of text in any Arrow
layout and runs where that column is, lengths count code points, and a null row gives a null row.

>>> pyarrow.array(steppe.text.tokenize(pyarrow.array(["to  be", None])))  # [["to", "be"], null]
"""

from steppe._core._text import *  # noqa: F403
from steppe._models import *  # noqa: F403

__all__ = [name for name in dir() if not name.startswith("_")]
