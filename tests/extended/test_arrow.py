"""Arrow's C data interface, with PyArrow, Polars and DuckDB on the other side."""

import gc
import math
import weakref

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import ravel

ROWS = [[1, 2], [], [3], [4, 5, 6], [7], [8, 9], [], [10], [11, 12]]
WORDS = ["a", "", None, "a string too long to be held in its view", "é"] * 2
ARRAYS = [
    *(pa.array(np.arange(11, dtype=name)) for name in "i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()),
    pa.array([True, False, False] * 4),
    pa.array([True, None, False] * 4),
    pa.array([1, None, 3] * 4, pa.int16()),
    pa.nulls(9),
    *(pa.array(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    pa.array(WORDS).dictionary_encode(),
    *(pa.array(ROWS, kind(pa.int32())) for kind in (pa.list_, pa.large_list)),
    pa.array([[1], [2], [3], None, [4, None], [], [5]]),
    pa.array([[[1], []], [], [[2, 3]], [None, [4]], [[5]]]),
    pa.array([["a"], [], ["b", "c"], ["d", None], []]),
    pa.array([[1, 2], [3, 4]] * 3, pa.list_(pa.int8(), 2)),
]


def plain(value):
    return {name: plain(column) for name, column in value.items()} if isinstance(value, dict) else value.tolist()


@pytest.mark.parametrize("whole", ARRAYS, ids=lambda array: str(array.type))
def test_arrays_go_both_ways(whole):
    chunks = [whole[:3], whole[:0], whole[3:]]
    for array in whole, whole[3:], whole[1:4], whole[:0], pa.chunked_array(chunks), pa.chunked_array([], whole.type):
        value = ravel.asarray(array)
        assert value.tolist() == array.to_pylist()
        back = pa.array(value)
        back.validate(full=True)
        assert back.to_pylist() == pa.chunked_array(value).to_pylist() == array.to_pylist()
    assert ravel.asarray(pl.Series(whole)).tolist() == whole.to_pylist()
    assert pl.Series(ravel.asarray(whole)).to_list() == whole.to_pylist()


def test_a_null_among_floats_is_nan():
    first, second = ravel.asarray(pa.array([[1.5, None]], pa.list_(pa.float32())))[0].tolist()
    assert first == 1.5 and math.isnan(second)


def test_lists_are_marked():
    assert ravel.eval("r[r > 0]", r=pa.array([[1, -2], [3, 4]])).tolist() == [[1], [3, 4]]


def test_numbers_are_shared_both_ways():
    lists = pa.array(ROWS)
    assert np.asarray(ravel.vectorize(lists)).ctypes.data == lists.values.buffers()[1].address
    values = np.arange(6.0)
    assert pa.array(ravel.partition(values, [1, 5])).values.buffers()[1].address == values.ctypes.data


def test_tables_go_through_each_library():
    columns = {"key": ["a", "b", "a"], "n": [1, None, 3], "hits": [[1.5], [], [2.5, 3.5]]}
    table = ravel.to_arrow(columns)
    for other in pa.table(table), pa.record_batch(table), pl.DataFrame(table), duckdb.from_arrow(pa.table(table)):
        assert plain(ravel.eval("t", t=other)) == columns
    assert duckdb.sql('select key, sum(len(hits)) from "table" group by key order by key').fetchall() == [
        ("a", 3),
        ("b", 0),
    ]
    assert plain(ravel.eval("t", t=pa.concat_tables([pa.table(columns)] * 2)[2:4])) == {
        name: [column[2], column[0]] for name, column in columns.items()
    }
    query = duckdb.sql("select range % 7 as k, range as v from range(2500000)")
    sums = ravel.eval("scatter(zeros([7], 'i64'), t.k, t.v, add)", t=query)
    assert sums.tolist() == [sum(range(k, 2_500_000, 7)) for k in range(7)]


def test_memory_lives_as_long_as_either_side_needs_it():
    before = pa.total_allocated_bytes()
    row = ravel.asarray(pa.array(ROWS * 100))[3]
    assert pa.total_allocated_bytes() > before and row.tolist() == [4, 5, 6]
    del row
    assert pa.total_allocated_bytes() == before

    values = np.arange(6.0)
    alive, array = weakref.ref(values), pa.array(ravel.partition(values, [1, 5]))
    ravel.asarray(values).__arrow_c_stream__()  # never consumed
    del values
    assert alive() is not None
    del array
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize(("offset", "message"), [(1, "decrease"), (99, "pass the end")])
def test_bad_offsets_are_errors(offset, message):
    offsets = np.int32([0, 2, 3])
    lists = pa.Array.from_buffers(
        pa.list_(pa.int64()), 2, [None, pa.py_buffer(offsets)], children=[pa.array([1, 2, 3])]
    )
    offsets[2] = offset
    with pytest.raises(ValueError, match=message):
        ravel.asarray(lists)


def test_what_one_side_lacks_is_an_error():
    with pytest.raises(TypeError, match='dates.*column "when"'):
        ravel.eval("t", t=pa.table({"when": pa.array([1], pa.date32())}))
    with pytest.raises(TypeError, match="one type"):
        pa.array(ravel.asarray([1, "a"]))
    with pytest.raises(ValueError, match="rows"):
        pa.table(ravel.to_arrow({"a": [1], "b": [1, 2]}))


def test_a_failing_stream_gives_its_reason():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise OSError("the disk has gone")

    with pytest.raises(ValueError, match="the disk has gone"):
        ravel.eval("t", t=pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))


@pytest.mark.parametrize(
    "chunks",
    [
        [pa.array(rows, pa.list_(pa.float64(), 2)) for rows in ([[3, 4]], [None], [[5, 6]])],
        [pa.array([each], pa.float64()).dictionary_encode() for each in (None, 1.5)],
    ],
)
def test_a_chunk_of_nulls_joins_like_any_other(chunks):
    column = pa.chunked_array(chunks)
    assert ravel.eval("text(x)", x=column) == ravel.eval("text(x)", x=pa.array(column.to_pylist()))
