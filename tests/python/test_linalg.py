"""Linear algebra against NumPy and SciPy. Small matrices, batches and large matrices each have their own code."""

import numpy as np
import pytest
import ravel
import scipy.linalg

EPS = np.finfo(np.float64).eps
SIDES = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 70, 150]
OBLONG = [(2, 1), (3, 2), (8, 5), (40, 3), (9, 8), (20, 11), (100, 1), (90, 37), (700, 40)]
SHAPES = [(n, n) for n in SIDES] + OBLONG + [shape[::-1] for shape in OBLONG]
FUNCTIONS = "invertMatrix det slogdet cholesky qr eigh eigvalsh svd svdvals pinv matrixRank".split()


def call(name, *arguments):
    names = dict(zip("mb", arguments, strict=False))
    result = ravel.eval(f"{name}({', '.join(names)})", **names)
    return [np.asarray(part) for part in result.values()] if isinstance(result, dict) else np.asarray(result)


def hard_matrices(rows, columns):
    """Random, rank-deficient, badly scaled and structured ones, as a batch."""
    rng, size = np.random.default_rng(rows * 1000 + columns), min(rows, columns)
    plain = rng.normal(size=(rows, columns))
    u, _, vt = np.linalg.svd(plain, full_matrices=False)
    i, j = np.indices((rows, columns))
    return np.stack(
        [
            plain,
            plain * 1e300,
            plain * 1e-300,
            plain * 10 ** rng.uniform(-30, 30, (rows, 1)),
            plain * 10 ** rng.uniform(-30, 30, columns),
            plain * 10.0 ** (-100 * (i + j) / (rows + columns)),
            plain * 10.0 ** (100 * (i + j) / (rows + columns)),
            plain * (rng.random(plain.shape) < 0.15),
            rng.normal(size=(rows, size // 2)) @ rng.normal(size=(size // 2, columns)),
            plain[:, j[0] // 2],
            plain[i[:, 0] // 2],
            u @ vt,
            u * np.logspace(0, -20, size) @ vt,
            u * (1 + 1e-15 * np.arange(size)) @ vt,
            np.zeros_like(plain),
            np.ones_like(plain),
            i == j,
            i + 1 == j,
            (i + 1) % rows == j,
            i <= j,
            1 / (i + j + 1),
            (abs(i - j) == 1) + (i == j) * abs(i - size // 2),
        ]
    )


def each_way(name, batch):
    """A function's results for a batch, and then for its matrices one at a time."""
    yield call(name, batch)
    alone = [call(name, m) for m in batch]
    yield [np.stack(part) for part in zip(*alone, strict=True)] if isinstance(alone[0], list) else np.stack(alone)


def assert_near(got, want, scale, size):
    assert got.shape == want.shape
    assert (abs(got - want) <= (20 + 4 * size) * EPS * scale).all()


def assert_orthonormal(columns):
    size = columns.shape[-1]
    assert_near(columns.mT @ columns, np.broadcast_to(np.eye(size), (len(columns), size, size)), 1, columns.shape[-2])


def assert_signs_are_settled(rows):
    first_greatest = (abs(rows) * (1 + 2**-30) >= abs(rows).max(-1, keepdims=True)).argmax(-1, keepdims=True)
    assert (np.take_along_axis(rows, first_greatest, -1) > 0).all()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_svd(shape):
    m = hard_matrices(*shape)
    want = np.linalg.svdvals(m)
    for (u, s, vt), alone in zip(each_way("svd", m), each_way("svdvals", m), strict=True):
        assert_near(s, want, want[:, :1], min(shape))
        assert_near(u * s[:, None] @ vt, m, want[:, :1, None], min(shape))
        assert_orthonormal(u)
        assert_orthonormal(vt.mT)
        assert_signs_are_settled(vt)
        assert (s >= 0).all()
        assert (np.diff(s) <= 0).all()
        np.testing.assert_array_equal(alone, s)


@pytest.mark.parametrize("size", SIDES)
def test_eigh(size):
    m = hard_matrices(size, size)
    m = np.concatenate([m + m.mT, m[7:] @ m[7:].mT])
    want = np.linalg.eigvalsh(m)
    norm = abs(want).max(1, keepdims=True)
    for (values, vectors), alone in zip(each_way("eigh", m), each_way("eigvalsh", m), strict=True):
        assert_near(values, want, norm, size)
        assert_near(m @ vectors, vectors * values[:, None], norm[:, None], size)
        assert_orthonormal(vectors)
        assert_signs_are_settled(vectors.mT)
        assert (np.diff(values) >= 0).all()
        np.testing.assert_array_equal(alone, values)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_qr(shape):
    m = hard_matrices(*shape)
    want = np.linalg.qr(m[0])
    for q, r in each_way("qr", m):
        assert_near(q @ r, m, abs(m).max(1, keepdims=True) * np.sqrt(shape[0]), min(shape))
        assert_orthonormal(q)
        np.testing.assert_array_equal(r, np.triu(r))
        np.testing.assert_allclose(q[0], want.Q, atol=1e-11)
        np.testing.assert_allclose(r[0], want.R, atol=1e-11)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_pinv_and_rank(shape):
    m = hard_matrices(*shape)[[0, 1, 2, 8, 9, 10, 11, 14, 15, 16, 17, 18, 19]]
    want = np.stack([scipy.linalg.pinv(one, rtol=1e-12) for one in m])
    for got in each_way("pinv", m):
        assert_near(got, want, 1e3 * abs(want).max((1, 2), keepdims=True), min(shape))
    for got in each_way("matrixRank", m):
        np.testing.assert_array_equal(got, np.linalg.matrix_rank(m, rtol=1e-12), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "columns"), [(3, 3), (8, 8), (12, 5), (20, 20), (40, 18)])
def test_rounding_does_not_hide_a_dependent_column(rows, columns, dtype):
    rng = np.random.default_rng(rows)
    for m in rng.normal(size=(200, rows, columns - 1)) @ rng.normal(size=(200, columns - 1, columns)):
        with pytest.raises(ValueError, match="singular"):
            ravel.solve_matrix(m.astype(dtype), np.ones(rows, dtype))


def test_the_tolerance_for_singular_values():
    m = np.diag([1, 1e-3, 1e-6])
    assert [ravel.matrix_rank(m, rtol) for rtol in (None, 0, 1e-5, 1e-2, 1)] == [3, 3, 2, 1, 0]
    np.testing.assert_allclose(ravel.pinv(m, rtol=1e-5), np.diag([1, 1e3, 0]))
    for rtol in (-1, np.nan):
        with pytest.raises(ValueError, match="pinv: rtol"):
            ravel.pinv(m, rtol)
    column = np.random.default_rng(0).normal(size=(5000, 1)).astype(np.float32)
    dependent, line = column * np.float32([1, 0.1]), np.float32(np.vander(np.arange(5000), 2))
    assert ravel.matrix_rank(dependent) == 1
    np.testing.assert_allclose(ravel.pinv(dependent), np.linalg.pinv(dependent, 1e-5), atol=1e-8)
    np.testing.assert_allclose(ravel.pinv(line), np.linalg.pinv(line), atol=1e-9)


@pytest.mark.parametrize("size", SIDES)
def test_determinants(size):
    rng = np.random.default_rng(size)
    m = rng.normal(size=(11, size, size))
    sign, log = np.linalg.slogdet(m)
    for got in each_way("det", m):
        np.testing.assert_allclose(got, np.linalg.det(m), rtol=1e-10)
    rows, columns = rng.integers(-480, 480, (2, 11, size))
    for got in each_way("slogdet", np.ldexp(m, rows[:, :, None] * (size < 9) + columns[:, None])):
        np.testing.assert_array_equal(got[0], sign)
        np.testing.assert_allclose(got[1], log + np.log(2) * (rows * (size < 9) + columns).sum(1), atol=1e-7)


@pytest.mark.parametrize("size", [2, 3, 8, 20])
def test_determinants_at_the_edges(size):
    m = np.tile(np.eye(size), (8, 1, 1))
    m[:, :2, :2] = [
        [[49, 7], [49, 7]],
        [[0, 1], [0, 1]],
        [[1e200, 1e-200], [1e200, 2e-200]],
        [[1e200, 1e200], [1e-200, 2e-200]],
        [[1e200, 0], [0, -1e200]],
        [[1e-200, 0], [0, 1e-200]],
        [[1, np.nan], [0, 1]],
        [[np.inf, 0], [0, 1]],
    ]
    for got in each_way("det", m):
        np.testing.assert_allclose(got, [0, 0, 1, 1, -np.inf, 0, np.nan, np.nan], rtol=1e-15)
    for sign, log in each_way("slogdet", m):
        np.testing.assert_array_equal(sign, [0, 0, 1, 1, -1, 1, np.nan, np.nan])
        np.testing.assert_allclose(log / np.log(10), [-np.inf, -np.inf, 0, 0, 400, -400, np.nan, np.nan], atol=1e-13)


@pytest.mark.parametrize("size", [*SIDES, 300])
def test_cholesky(size):
    rng = np.random.default_rng(size)
    factors, units = rng.normal(size=(5, size, size + 3)), 10 ** rng.uniform(-100, 100, (5, size, 1))
    m = factors @ factors.mT
    for got in each_way("cholesky", units * m * units.mT):
        np.testing.assert_allclose(got / units, np.linalg.cholesky(m), atol=1e-10)
        np.testing.assert_array_equal(got, np.tril(got))
    m[3, size // 2, size // 2] = 0
    with pytest.raises(ValueError, match=rf"at \[3\] is not positive definite, from column {size // 2} "):
        ravel.cholesky(m)


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape[0] >= shape[1]], ids=str)
def test_batches_of_systems(shape):
    rng = np.random.default_rng(shape[0])
    m, b = rng.normal(size=(13, *shape)), rng.normal(size=(13, shape[0], 2))
    want = np.linalg.pinv(m)
    for got in each_way("invertMatrix", m):
        np.testing.assert_allclose(got, want, atol=1e-10 * abs(want).max())
    np.testing.assert_allclose(call("solveMatrix", m, b), want @ b, atol=1e-10 * abs(want).max())


def test_sizes_at_which_products_take_over():
    m = np.random.default_rng(0).normal(size=(610, 600))
    u, s, vt = call("svd", m)
    np.testing.assert_allclose(u * s @ vt, m, atol=1e-11)
    values, vectors = call("eigh", m.T @ m)
    np.testing.assert_allclose(values[::-1], s * s, atol=1e-10)
    np.testing.assert_allclose(abs(vectors[:, ::-1]), abs(vt.T), atol=1e-9)
    np.testing.assert_allclose(s, scipy.linalg.svdvals(m), atol=1e-11)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("size", [3, 8, 20])
def test_dtypes_and_layouts(name, size):
    factors = np.random.default_rng(size).integers(0, 2, (2, 5, size, size))
    m = factors @ factors.mT + np.diag(np.arange(1, size + 1))
    for dtype, result in [("u1", "f8"), ("i8", "f8"), ("f2", "f4"), ("f4", "f4"), ("f8", "f8")]:
        same = m.astype(dtype)
        views = [same, same[::-1, ::2].mT, same[0, 0], same[0, 0, ::-1, ::-1], np.broadcast_to(same[0, 0], m.shape)]
        for view in views:
            got, want = call(name, view), call(name, view.astype(np.float64, order="C"))
            for part, wanted in zip(*((got, want) if isinstance(got, list) else ([got], [want])), strict=True):
                assert part.dtype == (np.int64 if name == "matrixRank" else result)
                np.testing.assert_allclose(part, wanted, rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("shape", [(0, 0), (3, 0, 0), (0, 3, 3), (0, 30, 30), (0, 4), (2, 4, 0)], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_empty_matrices(shape, dtype):
    m = np.zeros(shape, dtype)
    peers = {"qr": np.linalg.qr, "svd": lambda m: np.linalg.svd(m, False), "svdvals": np.linalg.svdvals}
    peers |= {"pinv": np.linalg.pinv, "matrixRank": lambda m: np.zeros(shape[:-2], np.int64)}
    if shape[-1] == shape[-2]:
        peers |= {name: getattr(np.linalg, name) for name in ("det", "slogdet", "cholesky", "eigh", "eigvalsh")}
    for name, peer in peers.items():
        got, want = call(name, m), peer(m)
        for part, wanted in zip(*((got, want) if isinstance(got, list) else ([got], [want])), strict=True):
            assert part.shape == np.shape(wanted)
            np.testing.assert_array_equal(part, wanted)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if "det" not in name])
@pytest.mark.parametrize("size", [1, 4, 20])
@pytest.mark.parametrize(("bad", "words"), [(np.nan, "NaN"), (-np.inf, "an infinity")])
def test_the_first_matrix_that_is_not_finite_is_named(name, size, bad, words):
    m = np.tile(np.eye(size), (3, 7, 1, 1))
    m[1, 4, 0, -1] = m[2, 0, 0, 0] = bad
    with pytest.raises(ValueError, match=rf"{name}: the \[{size}, {size}\] matrix at \[1, 4\] holds {words}"):
        call(name, m)
    with pytest.raises(ValueError, match=f"matrix holds {words}"):
        call(name, m[1, 4])


@pytest.mark.parametrize("name", ["cholesky", "eigh", "eigvalsh"])
@pytest.mark.parametrize("size", [2, 20])
def test_only_rounding_may_break_symmetry(name, size):
    m = np.eye(size) * 2 + 1
    want = call(name, m)
    m[0, -1] += 1e-9
    np.testing.assert_equal(call(name, m), want)
    m[0, -1] += 1e-3
    with pytest.raises(ValueError, match="not symmetric"):
        call(name, m)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_shapes_that_are_refused(name):
    for m in [np.float64(1), np.ones(3)] + [np.ones((2, 3))] * (name not in "qr svdvals pinv matrixRank"):
        with pytest.raises(ValueError, match=f"{name}: needs a .*matrix"):
            call(name, m)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_small_products(dtype):
    rng = np.random.default_rng(0)
    a, b = rng.integers(-9, 10, (2, 3, 21, 17, 17)).astype(dtype)
    for rows, depth, columns in np.ndindex(4, 9, 9):
        x, y = a[..., : [1, 3, 8, 16][rows], : depth + 1], b[..., : depth + 1, : columns + 1]
        turned = b[..., : columns + 1, : depth + 1].mT
        for left, right in [(x, y), (x[:, :1], turned), (x[0, 0], y[0, 0]), (x[0, 0, 0], turned[0, 0, ::-1])]:
            np.testing.assert_array_equal(ravel.matmul(left, right), left @ right, strict=True)
        x, y = x.copy(), y.copy()
        for left, right in [(x, y), (x, turned), (x, y[0, 0]), (x[0, 0], y)]:
            np.testing.assert_array_equal(ravel.matmul(left, right), left @ right, strict=True)
