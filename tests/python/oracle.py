"""Checks a selection of rows against pyarrow."""

import numpy as np
import pyarrow as pa


def assert_holds_rows(result, source, rows):
    """`result`, from Steppe, is valid and holds `rows` of `source`. None stands for a null row."""
    if isinstance(source, pa.Table):
        table = pa.table(result)
        assert table.num_rows == len(rows)
        assert table.column_names == source.column_names
        assert (table.schema.metadata or {}) == (source.schema.metadata or {})
        for i, expected in enumerate(source.schema):
            field = table.field(i)
            assert (field.metadata or {}) == (expected.metadata or {})
            assert field.nullable == expected.nullable or None in rows
            _assert_column_holds_rows(table.column(i), source.column(i), rows)
    else:
        _assert_column_holds_rows(pa.chunked_array(result), pa.chunked_array(source), rows)


def _assert_column_holds_rows(column, source, rows):
    column.validate(full=True)
    assert column.type == source.type
    # pyarrow cannot take every type, and its equality also compares what Arrow leaves open: the
    # order of a dictionary, and which member of a union is null. Python's values decide then.
    if not _equals_take(column, source, rows):
        values = python_values(source)
        assert python_values(column) == [None if row is None else values[row] for row in rows]


def _equals_take(column, source, rows):
    # Its take reads out of bounds where sliced fixed-size lists nest.
    if str(source.type).count("fixed_size_list") > 1:
        return False
    try:
        return column.equals(source.take(pa.array(rows, pa.int64())))
    except pa.ArrowException:
        return False


def python_values(array):
    """Like `to_pylist`, which crashes on some nestings and forgets a union's type codes."""
    if isinstance(array, pa.ChunkedArray):
        return [value for chunk in array.chunks for value in python_values(chunk)]
    if isinstance(array, pa.ExtensionArray):
        return python_values(array.storage)
    if isinstance(array, pa.DictionaryArray):
        values = python_values(array.dictionary)
        return [None if index is None else values[index] for index in array.indices.to_pylist()]
    if isinstance(array, pa.RunEndEncodedArray):
        values = python_values(array.values)
        rows = np.arange(len(array)) + array.offset
        return [values[run] for run in np.searchsorted(array.run_ends, rows, side="right")]
    if isinstance(array, pa.UnionArray):
        return _union_values(array)
    if len(array) == 0 or not pa.types.is_nested(array.type):
        return array.to_pylist()
    rows = zip(_nested_values(array), array.is_valid().to_pylist(), strict=True)
    return [row if is_valid else None for row, is_valid in rows]


def _union_values(array):
    def entries(buffer, dtype):
        return np.frombuffer(array.buffers()[buffer] or b"", dtype)[array.offset :][: len(array)]

    members = {code: python_values(array.field(i)) for i, code in enumerate(array.type.type_codes)}
    rows = entries(2, np.int32) if array.type.mode == "dense" else range(len(array))
    pairs = [
        (code, members[code][row]) for code, row in zip(entries(1, np.int8), rows, strict=True)
    ]
    return [None if value is None else (code, value) for code, value in pairs]


def _nested_values(array):
    rows = range(len(array))
    if isinstance(array, pa.StructArray):
        fields = [python_values(array.field(i)) for i in range(array.type.num_fields)]
        return [tuple(field[row] for field in fields) for row in rows]
    items = python_values(array.values)
    if isinstance(array, pa.FixedSizeListArray):
        starts = (np.arange(len(array) + 1) + array.offset) * array.type.list_size
    else:
        starts = array.offsets.to_numpy()
    is_view = isinstance(array, pa.ListViewArray | pa.LargeListViewArray)
    ends = starts + array.sizes.to_numpy() if is_view else starts[1:]
    return [items[starts[row] : ends[row]] for row in rows]
