"""ravel.fuse and explain. The references are NumPy, and the same function without the decorator."""

import pickle
import queue
import threading
import tracemalloc

import numpy as np
import pytest
import ravel
from command import assert_fails, run

X = np.random.default_rng(0).random((60, 700), dtype=np.float32)
N = np.arange(5000, dtype=np.int32)


@ravel.fuse
def layer_norm(x, gain=1):
    """Normalises each row."""
    d = x - x.mean(1, keepdims=True)
    return d / ravel.sqrt((d * d).mean(1, keepdims=True) + 1e-5) * gain


def test_calls_and_operators_share_one_pass():
    expected = (X - X.mean(1, keepdims=True)) / np.sqrt(X.var(1, keepdims=True) + 1e-5) * X[0]
    np.testing.assert_allclose(layer_norm(X, gain=X[0]), expected, atol=1e-5)
    assert layer_norm(X).tobytes() == layer_norm.__wrapped__(ravel.asarray(X)).tobytes()
    assert layer_norm.explain(X, gain=X[0]).endswith("1 pass and 0 steps, which store 168,000 bytes")
    outer = ravel.fuse(lambda x: layer_norm(x * 2) + ravel.eval("y + 1", y=x))
    assert "in all: 1 pass and" in outer.explain(X)
    assert "[5000, 200]" not in ravel.fuse(lambda x: (x[:, None] > x[:200]).sum()).explain(N)


def test_it_is_still_a_function():
    class Model:
        @ravel.fuse
        def run(self, x, log):
            log.append(type(x))
            return {"both": (x + 1, [x * 2]), "name": "a"}

    log = []
    result = Model().run(N, log)
    assert log == [ravel.Array]
    assert (result["both"][0][-1], result["both"][1][0][-1], result["name"]) == (5000, 9998, "a")
    assert layer_norm.__doc__ == "Normalises each row."
    assert pickle.loads(pickle.dumps(layer_norm)) is layer_norm


def load(y):
    buffer = ravel.Buffer("f32")
    buffer.load(y)
    return buffer.array()


READS = [
    lambda y: y.tolist(),
    lambda y: np.frombuffer(y.tobytes(), np.int32),
    np.asarray,
    np.from_dlpack,
    np.cumsum,
    repr,
    lambda y: (len(y), y.size, *y.shape, int(y[7]), 14 in y, bool(y.any())),
    lambda y: list(y[:300]),
    lambda y: y.keep(),
    lambda y: y.contiguous(),
    lambda y: pickle.loads(pickle.dumps(y)),
    lambda y: ravel.stack(y, y + 1),
    lambda y: ravel.asarray([y, y + 1]),
    lambda y: ravel.eval("r.a + r.b[0]", r={"a": y, "b": [y, "text"]}),
    lambda y: ravel.compile("() => k + 1", constants={"k": y})(),
    lambda y: ravel.eval("() => k + 1", k=y)(),
    lambda y: ravel.map(lambda i: y[i] + 1, [1, 2]),
    lambda y: y[y % 3 == 0],
    lambda y: ravel.asarray(N)[y % 100],
    lambda y: ravel.zeros(y.max() // 1000),
    lambda y: N + y,
    load,
]


@pytest.mark.parametrize("read", READS)
def test_an_array_that_is_put_off_reads_like_any_other(read):
    def work(x):
        return read(x * 2)

    np.testing.assert_array_equal(np.asarray(ravel.fuse(work)(N)), np.asarray(work(ravel.asarray(N))))


def test_an_array_that_escapes_is_computed():
    x, kept = N.copy(), []

    @ravel.fuse
    def keep(x, error):
        kept.extend(x + i for i in range(70))
        if error:
            raise error

    keep(x, None)
    with pytest.raises(KeyError):
        keep(x, KeyError)
    x[:] = 0
    assert [int(each[-1]) for each in kept] == [4999 + i for i in range(70)] * 2

    with pytest.raises(KeyboardInterrupt):
        keep(x, KeyboardInterrupt)
    for read in np.asarray, ravel.sum, repr, lambda y: y[0]:
        with pytest.raises(RuntimeError, match="never computed"):
            read(kept[-1])


def test_an_exception_does_not_store_a_vast_intermediate():
    kept = []

    @ravel.fuse
    def fail(x):
        kept.extend([x + 1, x[:, None] - x])
        raise KeyError

    with pytest.raises(KeyError):
        fail(N)
    assert kept[0][0] == 1
    with pytest.raises(RuntimeError, match="never computed"):
        kept[1].sum()


def test_another_thread_may_read_an_array_meanwhile():
    arrays, totals = queue.Queue(), []

    def add_up():
        while (y := arrays.get()) is not None:
            totals.append(int(y.sum()))

    @ravel.fuse
    def produce(x):
        for i in range(200):
            arrays.put(x + i)
            float((x * 0.5).sum())
        arrays.put(None)
        reader.join()

    reader = threading.Thread(target=add_up)
    reader.start()
    produce(N)
    assert totals == [int(N.sum()) + 5000 * i for i in range(200)]


def test_the_first_fault_is_raised():
    for after in lambda x: x, lambda x: x + [1, 2], lambda x: x + object(), lambda x: {}["a"]:
        with pytest.raises(OverflowError, match=r"mul\(2, 1073741824\)"):
            ravel.fuse(lambda x, after: (len(x * 2**30), after(x)))(N, after)

    @ravel.fuse
    def recovers(x):
        y = x * 2
        with pytest.raises(ValueError, match="broadcast"):
            y + [1, 2]
        return y + 1

    assert recovers(N)[-1] == 9999


def test_memory_that_is_written_meanwhile():
    frame, buffer = np.zeros_like(N), ravel.Buffer("i32", [5000])

    @ravel.fuse
    def accumulate(total):
        for value in 1, 2, 3:
            frame[:] = value
            total = total + frame
        return total

    @ravel.fuse
    def advance(state):
        before = state + 1
        buffer.load(state + 10)
        return before

    assert accumulate(N).tolist() == (N + 6).tolist()
    frame[:] = 0
    with pytest.raises(ValueError, match="argument's memory was written"):
        accumulate(frame[::-1])
    assert (advance(buffer.array())[0], buffer.get_int(0)) == (1, 10)


def test_nothing_leaks():
    layer_norm(X)
    tracemalloc.start()
    for _ in range(200):
        layer_norm(X.copy())
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100_000


def test_a_function_explains_itself():
    words = ravel.compile("sort(x * 2) + y").explain(x=X, y=1)
    assert "sort needs all of it" in words
    assert words.endswith("2 passes and 1 step, which store 504,000 bytes")
    assert "step: sort" in ravel.sort.explain(X, axis=0)


def test_the_command_explains(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "a.rv").write_text("y = x * 2\nsum(y + 1, axis=1)")
    (tmp_path / "b.rv").write_text("sort(y)")
    for program in ["x => x * 2 + 1"], ["-f", "a.rv"]:
        assert "in all: 1 pass and 0 steps" in run("explain", *program, "x=x.npy", cwd=tmp_path).stdout.decode()
    assert b"step: sort" in run("explain", "-f", "a.rv", "-f", "b.rv", "x=x.npy", cwd=tmp_path).stdout
    declared = run("explain", "floorDiv(p * k, n)[m]", "p=u8[90,70]", "n=i32[70]", "m=bool[90]", "k=2").stdout
    assert b"1. pass: mul, floorDiv" in declared
    assert_fails(["explain", "x", "x=u8[9]", "x=1"], "repeated")
    assert_fails(["explain"], "usage")
    assert_fails(["explain", "y + 1"], "unknown")
