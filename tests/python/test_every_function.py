"""What holds for all public functions alike: layouts, failed allocations and threads."""

import ctypes
import inspect
import random
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pyarrow as pa
import pytest

import steppe
from steppe import compute, convert, strings, text
from string_calls import TYPICAL

ROWS = 60
PATTERN = strings.Regex(r"(\w)(a+|é)")
VOCABULARY = text.Vocabulary(["[PAD]", "[UNK]", "a", "##b", "##a", "the", ","])
MERGES = text.Merges(["a b", "ab a"])
BYTE_PAIRS = text.BpeTokenizer([*(bytes([n]) for n in range(256)), b"ab", b" a"], split="gpt2")
HASHES = (7, [1, 3, 5, 7], [2, 4, 6, 8])


def source():
    rng = random.Random(1)

    def column(draw, type_=None):
        return pa.array([None if rng.random() < 0.1 else draw() for _ in range(ROWS)], type_)

    def words():
        return rng.choices(
            ["ab", "aba", "the", "é", "Σa,", "😀", "%41"], k=rng.choice([0, 2, 2, 25])
        )

    table = pa.table(
        {
            "text": column(lambda: " ".join(words())),
            "digits": column(lambda: str(rng.randint(1, 28))),
            "truth": column(lambda: rng.choice(["true", "false"])),
            "address": column(lambda: f"10.0.0.{rng.randint(0, 255)}"),
            "words": column(words),
            "n": column(lambda: rng.randint(1, 9), pa.uint32()),
            "zero": pa.array([0] * ROWS),
            "x": column(rng.random),
            "price": column(lambda: Decimal(rng.randint(1, 999)) / 100, pa.decimal128(5, 2)),
            "ok": column(lambda: rng.random() < 0.5),
            "time": column(lambda: rng.getrandbits(30), pa.timestamp("s")),
            "span": column(lambda: rng.getrandbits(20), pa.duration("s")),
        }
    )
    signatures = text.minhash(table["text"], *HASHES, 3)
    digests = steppe.concatenate(steppe.tdigest(table["x"][row : row + 3]) for row in range(ROWS))
    return table.append_column("signature", [pa.array(signatures)]).append_column(
        "digest", [pa.array(digests)]
    )


SOURCE = source()


class Of(str):
    """An argument that is the column of this name."""


def calls(module, names, *arguments, **keywords):
    return {getattr(module, name): (arguments, keywords) for name in names.split()}


def whole(table):
    return table


WANTED = [("price", "mean"), ("text", "max"), ("n", "sum"), ("x", "tdigest")]


def state(table):
    return steppe.group_by_partial(table, "digits", WANTED, ordered=True)


TEXT, DIGITS, N, OK = Of("text"), Of("digits"), Of("n"), Of("ok")
CALLS = {
    **calls(steppe, "gather", whole, N, bounds="null"),
    **calls(steppe, "filter", whole, OK),
    **calls(steppe, "filter_indices", OK),
    **calls(steppe, "concatenate", lambda table: [table, table[1:]]),
    **calls(steppe, "group_by group_by_partial", whole, "digits", WANTED, ordered=True),
    **calls(steppe, "group_by_merge group_by_final", state, ordered=True),
    **calls(steppe, "approx_count_distinct", TEXT),
    **calls(steppe, "tdigest", Of("x")),
    **calls(steppe, "merge_tdigest", Of("digest")),
    **calls(steppe, "percentile_approx", Of("digest"), [0.5]),
    **{getattr(strings, it.name): ((TEXT, *it.arguments), it.keywords) for it in TYPICAL},
    **calls(strings, "concatenate", lambda table: [table["text"], table["digits"]], "-"),
    **calls(strings, "join_strings", TEXT, "-"),
    **calls(strings, "join_list_elements", Of("words"), "-"),
    **calls(strings, "contains_any", TEXT, ["aba", "é"]),
    **calls(strings, "contains_re matches_re count_re find_all extract", TEXT, PATTERN),
    **calls(strings, "split_re split_record_re", TEXT, PATTERN, 3),
    **calls(strings, "replace_re replace_with_backrefs", TEXT, PATTERN, r"<\1>"),
    **calls(text, "tokenize count_tokens character_tokenize normalize_spaces", TEXT),
    **calls(text, "generate_character_ngrams ngrams_tokenize porter_stemmer_measure", TEXT),
    **calls(text, "generate_ngrams", TEXT),
    **calls(text, "detokenize", TEXT, Of("zero")),
    **calls(text, "replace_tokens", TEXT, ["ab"], ["x"]),
    **calls(text, "filter_tokens", TEXT, 3),
    **calls(text, "is_letter", TEXT, "vowel", 1),
    **calls(text, "edit_distance", TEXT, DIGITS),
    **calls(text, "edit_distance_matrix", DIGITS),
    **calls(text, "minhash minhash64", TEXT, *HASHES, 3),
    **calls(text, "minhash_ngrams", Of("words"), 2, *HASHES),
    **calls(text, "lsh_bands", Of("signature"), 2),
    **calls(text, "normalize_characters", TEXT, True),
    **calls(text, "subword_tokenize", TEXT, VOCABULARY),
    **calls(text, "byte_pair_encoding", TEXT, MERGES),
    **calls(text, "bpe_encode", TEXT, BYTE_PAIRS, 8),
    **calls(convert, "to_integers is_integer to_floats is_float hex_to_integers is_hex", DIGITS),
    **calls(convert, "to_fixed_point is_fixed_point", DIGITS, 9, 2),
    **calls(convert, "to_timestamps is_timestamp", DIGITS, "%d"),
    **calls(convert, "to_durations is_duration", DIGITS, "%S"),
    **calls(convert, "to_booleans", Of("truth")),
    **calls(convert, "ipv4_to_integers is_ipv4", Of("address")),
    **calls(convert, "from_integers integers_to_hex integers_to_ipv4", N),
    **calls(convert, "from_floats", Of("x")),
    **calls(convert, "from_fixed_point", Of("price")),
    **calls(convert, "from_booleans", OK),
    **calls(convert, "from_timestamps", Of("time"), "%Y-%m-%d"),
    **calls(convert, "from_durations", Of("span"), "%S"),
    **calls(convert, "url_encode url_decode", TEXT),
    **calls(convert, "format_list_column", Of("words")),
    **calls(compute, "compare", TEXT, "<", DIGITS),
    **calls(compute, "logical_and logical_or", OK, OK),
    **calls(compute, "logical_not", OK),
    **calls(compute, "is_null is_valid", TEXT),
    **calls(compute, "add subtract multiply divide", Of("price"), N),
    **calls(compute, "cast", Of("x"), "int8", "nearest"),
    **calls(compute, "list_lengths list_flatten list_parents", Of("words")),
}
# These take no rows, take one value, or have tests of their own for moving them.
OTHERS = {"devices", "to_device", "to_host", "batches", "map_batches", "repeat_string"}

each_function = pytest.mark.parametrize("function", CALLS, ids=lambda it: it.__name__)


def bound(function, table):
    """The call on `table`, which gives plain Python values."""
    given, keywords = CALLS[function]
    arguments = [
        table[it] if isinstance(it, Of) else it(table) if callable(it) else it for it in given
    ]

    def call(context=None):
        result = function(*arguments, **keywords, context=context)
        if isinstance(result, int):
            return result
        rows = pa.table(result) if isinstance(result, steppe.Table) else pa.array(result)
        rows.validate(full=True)
        return rows.to_pylist()

    return call


def test_no_function_is_left_out():
    members = [
        getattr(it, name) for it in (steppe, strings, text, convert, compute) for name in it.__all__
    ]
    functions = [
        it for it in members if callable(it) and not inspect.isclass(it) and hasattr(it, "__name__")
    ]
    assert {it.__name__ for it in functions if it not in CALLS} == OTHERS


def with_text_as(change):
    columns = [change(it) if it.type == pa.string() else it for it in SOURCE.columns]
    return pa.table(columns, SOURCE.column_names)


LAYOUTS = [
    with_text_as(lambda column: column.cast(pa.large_string())),
    with_text_as(lambda column: column.cast(pa.string_view())),
    with_text_as(lambda column: column.dictionary_encode()),
    pa.concat_tables([SOURCE[:11], SOURCE]).combine_chunks()[11:],
    pa.concat_tables([SOURCE[:7], SOURCE[7:]]),
]


@each_function
def test_layout_and_device_change_nothing(device, function):
    expected = bound(function, steppe.Table(SOURCE))()
    for table in LAYOUTS:
        assert bound(function, steppe.to_device(table, device))() == expected


@each_function
def test_no_rows_are_taken_in_any_layout(device, function):
    expected = bound(function, steppe.Table(SOURCE.schema.empty_table()))()
    for table in LAYOUTS[:4]:
        assert bound(function, steppe.to_device(table, device)[5:5])() == expected


class Refusing:
    """Refuses the allocation of one number."""

    def __init__(self, refused):
        self.left = refused
        self.blocks = {}

    def allocate(self, size, stream):
        self.left -= 1
        if self.left == -1:
            return None
        block = (ctypes.c_longdouble * (size // 16 + 1))()
        self.blocks[ctypes.addressof(block)] = block
        return ctypes.addressof(block)

    def deallocate(self, address, size, stream):
        del self.blocks[address]


@each_function
def test_any_allocation_may_fail(function):
    call = bound(function, steppe.Table(SOURCE))
    expected = call()
    for refused in range(1000):
        resource = Refusing(refused)
        context = steppe.Context("cpu", memory_resource=resource)
        try:
            found = call(context)
        except MemoryError:
            assert resource.blocks == {}
            found = call(context)
        assert (found, resource.blocks) == (expected, {})
        if resource.left >= 0:
            break
    assert resource.left >= 0


def test_threads_share_columns_patterns_and_models(device):
    table = steppe.to_device(SOURCE, device)
    work = [bound(function, table) for function in CALLS]
    with ThreadPoolExecutor(16) as pool:
        found = list(pool.map(lambda call: call(), [call for call in work for _ in range(3)]))
    assert found[0::3] == found[1::3] == found[2::3] == [call() for call in work]
