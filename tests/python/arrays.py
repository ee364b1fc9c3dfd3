"""Seeded random Arrow types and arrays, as awkward as the format allows.

Arrays are built from raw buffers: they are sliced at every depth, may lack a validity buffer, and
hold garbage beneath their nulls.

    rng = np.random.default_rng(seed)
    array = random_array(rng, random_type(rng), 100)
"""

import numpy as np
import pyarrow as pa

INTEGER_TYPES = [
    *(pa.int8(), pa.int16(), pa.int32(), pa.int64()),
    *(pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()),
]

FLAT_TYPES = [
    *INTEGER_TYPES,
    *(pa.null(), pa.bool_(), pa.float16(), pa.float32(), pa.float64()),
    *(pa.decimal32(9, 2), pa.decimal64(18, 0), pa.decimal128(38, 10), pa.decimal256(76, -3)),
    *(pa.date32(), pa.date64(), pa.time32("ms"), pa.time64("us"), pa.duration("s")),
    *(pa.timestamp("ms"), pa.timestamp("us", "UTC"), pa.month_day_nano_interval()),
    *(pa.binary(0), pa.binary(3), pa.binary(40), pa.uuid()),
    *(pa.binary(), pa.large_binary(), pa.binary_view()),
    *(pa.string(), pa.large_string(), pa.string_view()),
]


def nested_types(first, second):
    """One type of each nested kind, around `first` and, where there is room, `second`."""
    fields = [pa.field("first", first, metadata={"note": "kept"}), pa.field("second", second)]
    types = [
        pa.list_(first),
        pa.large_list(fields[0]),
        pa.list_view(first),
        pa.large_list_view(first),
        pa.list_(first, 3),
        pa.list_(first, 0),
        pa.map_(pa.string(), first),
        pa.struct(fields),
        pa.struct([]),
        pa.sparse_union(fields, [7, 2]),
        pa.dense_union(fields, [7, 2]),
    ]
    # Arrow does not put one encoding or extension directly inside another.
    if not isinstance(first, pa.DictionaryType | pa.RunEndEncodedType | pa.BaseExtensionType):
        types += [
            pa.dictionary(pa.int16(), first),
            pa.dictionary(pa.uint32(), first),
            pa.run_end_encoded(pa.int32(), first),
            pa.run_end_encoded(pa.int64(), first),
            pa.opaque(first, "wrapped", "tests"),
        ]
    return types


EVERY_TYPE = [
    *FLAT_TYPES,
    *nested_types(pa.string(), pa.int32()),
    pa.dictionary(pa.int8(), pa.float64(), ordered=True),
    pa.run_end_encoded(pa.int16(), pa.bool_()),
    pa.fixed_shape_tensor(pa.float32(), [2, 2]),
]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_type(rng, depth=3):
    if depth == 0 or rng.random() < 0.2:
        return pick(rng, FLAT_TYPES)
    return pick(rng, nested_types(random_type(rng, depth - 1), random_type(rng, depth - 1)))


def random_table(rng, row_count, column_count=4):
    columns = {f"c{i}": random_array(rng, random_type(rng), row_count) for i in range(column_count)}
    return pa.table(columns, metadata={"origin": "random"})


def random_array(rng, type_, row_count, null_share=None):
    """`null_share` is that of the top level, and is random by default."""
    if isinstance(type_, pa.BaseExtensionType):
        storage = random_array(rng, type_.storage_type, row_count, null_share)
        return pa.ExtensionArray.from_storage(type_, storage)
    if null_share is None:
        null_share = pick(rng, [0, 0, 0.05, 0.3, 0.3, 0.9])
    skipped = pick(rng, [0, 0, 1, 5, 8, 37])
    is_valid = rng.random(skipped + row_count + rng.integers(2)) >= null_share
    return _unsliced(rng, type_, is_valid).slice(skipped, row_count)


def _unsliced(rng, type_, is_valid):
    count = len(is_valid)
    validity = None if is_valid.all() else _bitmap(is_valid)
    if pa.types.is_null(type_):
        return pa.nulls(count)
    if pa.types.is_union(type_):
        return _union(rng, type_, count)
    if pa.types.is_run_end_encoded(type_):
        return _runs(rng, type_, count)
    if pa.types.is_dictionary(type_):
        dictionary = random_array(rng, type_.value_type, rng.integers(1, 12))
        indices = rng.integers(len(dictionary), size=count).astype(_dtype(type_.index_type))
        buffers = [validity, _with_garbage(rng, indices, is_valid)]
        return pa.DictionaryArray.from_buffers(type_, count, buffers, dictionary)
    if pa.types.is_nested(type_):
        buffers, children = _nested_parts(rng, type_, count)
        return pa.Array.from_buffers(type_, count, [validity, *buffers], children=children)
    return pa.Array.from_buffers(type_, count, [validity, *_flat_buffers(rng, type_, is_valid)])


def _dtype(number_type):
    kind = "u" if pa.types.is_unsigned_integer(number_type) else "i"
    return np.dtype(f"{'f' if pa.types.is_floating(number_type) else kind}{number_type.byte_width}")


def _bitmap(bits):
    return pa.py_buffer(np.packbits(bits, bitorder="little"))


def _with_garbage(rng, rows, is_valid):
    """A buffer of `rows`, with random bytes in place of those that are not valid."""
    hidden = rows[~is_valid]
    rows[~is_valid] = np.frombuffer(rng.bytes(hidden.nbytes), rows.dtype).reshape(hidden.shape)
    return pa.py_buffer(rows.tobytes())


def _offsets(rng, type_, count, longest):
    """Offsets that may start above zero, of mostly short rows and a rare long one."""
    lengths = rng.integers(pick(rng, [1, longest, longest]) + 1, size=count)
    lengths[rng.random(count) < 0.01] = longest * 12
    is_large = str(type_).startswith("large")
    return np.cumsum([rng.integers(3), *lengths], dtype=np.int64 if is_large else np.int32)


def _letters(rng, count):
    return rng.integers(ord("a"), ord("z") + 1, size=count, dtype=np.uint8)


def _flat_buffers(rng, type_, is_valid):
    count = len(is_valid)
    if pa.types.is_boolean(type_):
        return [_bitmap(rng.random(count) < 0.5)]
    if type_ in (pa.string_view(), pa.binary_view()):
        return _view_buffers(rng, is_valid)
    if type_ in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        offsets = _offsets(rng, type_, count, 20)
        text = _letters(rng, offsets[-1])
        text[offsets[0] :][np.repeat(~is_valid, np.diff(offsets))] = 0xFF
        return [pa.py_buffer(offsets), pa.py_buffer(text)]
    return [_with_garbage(rng, _fixed_values(rng, type_, count), is_valid)]


def _fixed_values(rng, type_, count):
    """Values that pass validation, convert to Python and equal themselves."""
    width = type_.byte_width
    if pa.types.is_floating(type_):
        return rng.normal(size=count).astype(_dtype(type_))
    if pa.types.is_decimal(type_):
        words = np.repeat(rng.integers(-(10**8), 10**8, (count, 1), np.int32), width // 4, axis=1)
        words[:, 1:] >>= 31
        return words
    if pa.types.is_temporal(type_) and not pa.types.is_interval(type_):
        unit = 86_400_000 if pa.types.is_date64(type_) else 1
        return (rng.integers(80_000, size=count) * unit).astype(f"i{width}")
    return rng.integers(256, size=(count, width), dtype=np.uint8)


def _view_buffers(rng, is_valid):
    texts = [_letters(rng, 100), _letters(rng, 100)]
    views = np.zeros((len(is_valid), 4), np.int32)
    for view in views:
        length, text, start = rng.integers([30, 2, 70])
        inline = length if length <= 12 else 4
        view[:] = (length, 0, 0, 0) if length <= 12 else (length, 0, text, start)
        view[1:].view(np.uint8)[:inline] = texts[text][start : start + inline]
    return [_with_garbage(rng, views, is_valid), *map(pa.py_buffer, texts)]


def _nested_parts(rng, type_, count):
    if pa.types.is_struct(type_):
        return [], [random_array(rng, field.type, count) for field in type_]
    if pa.types.is_fixed_size_list(type_):
        return [], [random_array(rng, type_.value_type, count * type_.list_size)]
    offsets = _offsets(rng, type_, count, 4)
    item_count = offsets[-1] + rng.integers(2)
    if pa.types.is_map(type_):
        keys = random_array(rng, type_.key_type, item_count, null_share=0)
        items = random_array(rng, type_.item_type, item_count)
        fields = [type_.key_field, type_.item_field]
        return [pa.py_buffer(offsets)], [pa.StructArray.from_arrays([keys, items], fields=fields)]
    children = [random_array(rng, type_.value_type, item_count)]
    if pa.types.is_list(type_) or pa.types.is_large_list(type_):
        return [pa.py_buffer(offsets)], children
    sizes = np.diff(offsets)
    starts = rng.integers(item_count - sizes + 1).astype(sizes.dtype)
    return [pa.py_buffer(starts), pa.py_buffer(sizes)], children


def _union(rng, type_, count):
    members = rng.integers(type_.num_fields, size=count)
    buffers = [None, pa.py_buffer(np.array(type_.type_codes, np.int8)[members])]
    child_rows = [count] * type_.num_fields
    if type_.mode == "dense":
        offsets = np.zeros(count, np.int32)
        for member in range(type_.num_fields):
            # A child's rows may repeat or go unused, but must not go back.
            rows = np.cumsum(rng.integers(3, size=np.count_nonzero(members == member)))
            offsets[members == member] = rows
            child_rows[member] = rows.max(initial=-1) + 1
        buffers.append(pa.py_buffer(offsets))
    children = [random_array(rng, f.type, rows) for f, rows in zip(type_, child_rows, strict=True)]
    return pa.Array.from_buffers(type_, count, buffers, children=children)


def _runs(rng, type_, count):
    ends = np.union1d(np.flatnonzero(rng.random(count) < 0.3) + 1, [count + 1])
    values = random_array(rng, type_.value_type, len(ends))
    runs = pa.RunEndEncodedArray.from_arrays(pa.array(ends, type_.run_end_type), values, type_)
    return runs.slice(0, count)
