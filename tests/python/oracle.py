"""Checks a selection of rows against pyarrow."""

from contextlib import suppress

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
    # pyarrow cannot take views or runs, and its equality also compares what Arrow leaves open: the
    # order of a dictionary, and which member of a union is null. Python's values decide then.
    with suppress(pa.ArrowException):
        if column.equals(source.take(pa.array(rows, pa.int64()))):
            return
    values = source.to_pylist()
    assert column.to_pylist() == [None if row is None else values[row] for row in rows]
