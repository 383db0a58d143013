"""The everyday functions against NumPy and SciPy, on small arrays, which are computed at once, and on planned ones."""

import itertools
import math

import ml_dtypes
import numpy as np
import pytest
import ravel
import scipy.special
import scipy.stats

SHAPES = [(7,), (1, 5), (3, 4), (2, 0, 3), (2, 3, 4), (700,), (19, 33), (5, 9, 11)]
DTYPES = ["bool", "uint8", "int32", "int64", "float32", "float64"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def sample(shape, dtype="float64", seed=0):
    x = np.random.default_rng(seed).normal(size=shape) * 9
    return x > 0 if dtype == "bool" else (abs(x) if dtype == "uint8" else x).astype(dtype)


def arrays(least_rank=1, empty=True):
    for shape, dtype in itertools.product(SHAPES, DTYPES):
        if len(shape) >= least_rank and (empty or 0 not in shape):
            x = sample(shape, dtype)
            yield from (x, x.T[::-1])


def wide(x):
    return x.astype(np.float64 if x.dtype.kind == "f" else np.int64)


def axes_of(x):
    return [None, *range(-1, x.ndim), *([(0, -1)] if x.ndim > 1 else [])]


def check(program, want, tolerance=None, **inputs):
    """x is also passed as a node, which an operation must take as well as an array."""
    for prefix in ("", "x = where(x == x, x, x); ") if "x" in inputs else ("",):
        got = np.asarray(ravel.eval(prefix + program, **inputs))
        assert got.shape == np.shape(want), program
        if tolerance is None:
            np.testing.assert_array_equal(got, want, err_msg=program)
        else:
            bound = 3e-5 if got.dtype == np.float32 else 1e-12
            np.testing.assert_allclose(got, want, rtol=bound, atol=bound * tolerance, err_msg=program)
    return got


def test_rearranging_keeps_the_dtype():
    for x in arrays():
        cases = [(f"tile(x, {list(reps)})", np.tile(x, reps)) for reps in [(2,), (0,), (1, 1), (3, 1, 2, 2)]]
        cases += [(f"roll(x, {by})", np.roll(x, by)) for by in (0, 3, -1000)]
        cases += [("roll(x, [2, -5], [0, -1])", np.roll(x, (2, -5), (0, -1))), ("roll(x, 2, 0)", np.roll(x, 2, 0))]
        cases += [("roll(x, 1, [0, -1])", np.roll(x, 1, (0, -1))), ("moveAxis(x, 0, -1)", np.moveaxis(x, 0, -1))]
        cases += [("broadcastTo(x, concat(2, shape(x)))", np.broadcast_to(x, (2, *x.shape)))]
        cases += [("unstack(x, -1)", np.moveaxis(x, -1, 0))]
        if x.ndim > 1:
            cases += [("matrixTranspose(x)", x.mT), ("moveAxis(x, [-1, 0], [0, 1])", np.moveaxis(x, (-1, 0), (0, 1)))]
            for k in (0, 2, -1, 99, -99):
                cases += [(f"tril(x, {k})", np.tril(x, k)), (f"triu(x, {k})", np.triu(x, k))]
                cases += [(f"diagonal(x, {k})", np.linalg.diagonal(x, offset=k))]
                cases += [(f"diagonal(x, {k}, -1, 0)", np.diagonal(x, k, -1, 0))]
        elif x.size < 99:
            cases += [(f"diag(x, {k})", np.diag(x, k)) for k in (0, 2, -3)]
        for program, want in cases:
            assert check(program, want, x=x).dtype == x.dtype, program


def test_grids_and_spaces():
    for lengths, indexing in itertools.product([(3,), (2, 0), (30, 20), (2, 3, 4)], ["xy", "ij"]):
        vectors = [sample(n, seed=n) for n in lengths]
        np.testing.assert_array_equal(
            ravel.meshgrid(*vectors, indexing=indexing), np.meshgrid(*vectors, indexing=indexing)
        )
    for (a, b), n, end in itertools.product(
        [(0, 1), (0.1, -7e9), (3, 3), ([0, 1], 5)], [0, 1, 2, 7, 999], [True, False]
    ):
        check("linspace(a, b, n, end)", np.linspace(a, b, n, end), a=a, b=b, n=n, end=end)
    check("linspace(-1e308, 1e308, 5)", np.linspace(-1, 1, 5) * 1e308)


def test_random_numbers_have_their_distributions():
    x = np.asarray(ravel.random_normal([200, 500], 3))
    assert scipy.stats.kstest(x.ravel(), "norm").pvalue > 0.01
    assert abs(np.corrcoef(x[:100].ravel(), x[100:].ravel())[0, 1]) < 0.02
    np.testing.assert_array_equal(x, ravel.random_normal([200, 500], 3))
    assert len(set(ravel.eval("generate(() => randomNormal([]), 9)").tolist())) == 9
    orders = np.asarray(ravel.eval("map(seed => permutation(4, seed), arange(6000))"))
    distinct, counts = np.unique(orders, axis=0, return_counts=True)
    assert distinct.tolist() == [list(order) for order in itertools.permutations(range(4))]
    assert scipy.stats.chisquare(counts).pvalue > 0.01
    np.testing.assert_array_equal(np.sort(ravel.permutation(100_000)), np.arange(100_000))


@pytest.mark.parametrize(
    ("call", "reference"),
    [
        ("var(x", np.var),
        ("std(x, ddof=0.5", lambda x, **options: np.std(x, ddof=0.5, **options)),
        ("median(x", np.median),
        ("countNonzero(x", np.count_nonzero),
        ("logSumExp(x", scipy.special.logsumexp),
        ("norm(x", np.linalg.vector_norm),
    ],
)
def test_summaries(call, reference):
    for x in arrays(empty=call[0] in "cln"):
        for axis, keepdims in itertools.product(axes_of(x), [False, True]):
            if x.size == 0 and reference is scipy.special.logsumexp:
                want = np.log(x.sum(axis=axis, keepdims=keepdims))
            else:
                want = reference(x.astype(float), axis=axis, keepdims=keepdims)
            check(call + ", axis=axis, keepdims=keepdims)", want, 1, x=x, axis=axis, keepdims=keepdims)


def test_summaries_of_nan_and_infinities():
    x = np.array([[1, np.nan, 4, 9], [np.nan, 2, np.nan, np.nan], [np.nan] * 4, [-np.inf] * 4, [np.inf, 0, 1e308, 5]])
    check("var(x, axis=1, ddof=1, skipnan=true)", np.nanvar(x[:3], axis=1, ddof=1), 0, x=x[:3])
    check("median(x, axis=1, skipnan=true)", np.nanmedian(x, axis=1), 0, x=x)
    check("logSumExp(x, axis=1)", scipy.special.logsumexp(x, axis=1), 0, x=x)
    check("norm(x, axis=1)", [np.nan, np.nan, np.nan, np.inf, np.inf], x=x)


def test_running_along_an_axis():
    for x in arrays():
        for axis in range(-1, x.ndim):
            for n in (0, 1, 3, 9):
                check("diff(x, n, axis)", np.diff(x if x.dtype == bool else wide(x), n, axis), 999, x=x, n=n, axis=axis)
            check("cumprod(sign(x), axis=axis)", np.cumprod(np.sign(wide(x)), axis), x=x, axis=axis)
            want = scipy.special.log_softmax(x.astype(float), axis) if x.size else x
            check("logSoftmax(x, axis)", want, 1, x=x, axis=axis)
        check("cumprod(1 + x / 99)", np.cumprod(1 + wide(x) / 99), 0, x=x)


@pytest.mark.parametrize("scale", [1, 1e300, 1e-300, 1e-160])
def test_norms_of_every_order_at_any_scale(scale):
    for shape in [(3, 4), (5, 9, 11)]:
        x = sample(shape)
        x[1] = 0
        for order, axis in itertools.product([None, 1, 2, 3, 0.5, -2, np.inf, -np.inf], [0, -1]):
            check("norm(x, p, axis=axis)", np.linalg.norm(x, order, axis) * scale, 0, x=x * scale, p=order, axis=axis)
        for order, axis in itertools.product(["fro", "nuc", 1, 2, -1, -2, np.inf, -np.inf], [(0, 1), (-1, 0)]):
            want = np.linalg.norm(x, order, axis, keepdims=True) * scale
            check("norm(x, p, axis=axis, keepdims=true)", want, scale, x=x * scale, p=order, axis=axis)


def test_norms_of_narrow_and_whole_numbers():
    for scale in (1e30, 1, 1e-21, 1e-30):
        assert check("norm(x)", 5 * scale, 0, x=np.float32([3, 4]) * scale).dtype == np.float32
    check("norm(x, axis=1)", [5e-200, 5, 5e200], 0, x=np.array([[1e-200], [1], [1e200]]) * [3, 4])
    for order in (1, 2, 9, np.inf):
        check("norm(x, p)", 2.0**63, 0, x=np.array([-(2**63), 0]), p=order)
    check("norm(x, 0)", 2, x=np.array([0, 5, np.nan]))


def test_covariance_and_correlation():
    for shape, dtype, rowvar in itertools.product([(9,), (3, 8), (40, 30)], DTYPES, [True, False]):
        x, y = sample(shape, dtype), sample(shape, seed=1)
        for other in (None, y):
            check("cov(x, y, rowvar)", np.cov(x, other, rowvar), 99, x=x, y=other, rowvar=rowvar)
            check("corrcoef(x, y, rowvar)", np.corrcoef(x, other, rowvar), 1, x=x, y=other, rowvar=rowvar)
    x = sample((3, 50))
    check("cov(x + 1e9, ddof=0)", np.cov(x + 1e9, ddof=0), 1e4, x=x)
    check("corrcoef(x * [[1e300], [1], [1e-300]])", np.corrcoef(x), 1, x=x)


def test_histogram():
    on_edges = np.linspace(-0.7, 2.3, 31)
    samples = [x for x in arrays() if x.dtype not in (bool, np.float32)] + [
        on_edges,
        np.nextafter(on_edges, 0),
        np.full(3, 7.0),
    ]
    for x in samples:
        for bins, limits in [(10, None), (1, None), (30, (-0.7, 2.3)), (3, (5, 5)), ([-3, 0, 0, 2, 9], None)]:
            counts, edges = np.histogram(x, bins, limits)
            check("histogram(x, bins, limits).counts", counts, x=x, bins=bins, limits=limits)
            check("histogram(x, bins, limits).edges", edges, x=x, bins=bins, limits=limits)
    x = sample(5000, "float32")
    result = ravel.histogram(x, 1000)
    np.testing.assert_array_equal(result["counts"], np.histogram(x, np.asarray(result["edges"]))[0])
    for bins in ("2, [0, 2]", "[0, 1, 2]"):
        check(f"histogram([NaN, Infinity, 0, -Infinity, 2, 1], {bins}).counts", [1, 2])
    check("histogram([-1e308, 1, 1e308], 2).counts", [1, 2])


def test_unique_all_and_is_close():
    for x in arrays():
        for name, want in zip(["values", "indices", "inverse", "counts"], np.unique(x, True, True, True)):
            check(f"uniqueAll(x).{name}", want, x=x)
        for axis in range(x.ndim):
            check("unique(x > 9, axis=axis)", np.unique(x > 9, axis=axis), x=x, axis=axis)
    check("unique([[NaN, 1], [2, 3], [NaN, 1], [NaN, 0]], axis=0)", [[2, 3], [np.nan, 0], [np.nan, 1]])
    x = np.array([0, 1e-9, 1, 1 + 1e-6, 1.1, np.inf, -np.inf, np.nan])
    check("isClose(x[:, newaxis], x)", np.isclose(x[:, None], x), x=x)
    check("uniqueAll([NaN, 1, NaN]).counts", [1, 2])


def test_dtype_info():
    for name, dtype in {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}.items():
        want = ml_dtypes.finfo(dtype)
        numbers = map(float, (want.min, want.max, want.eps, want.smallest_normal))
        assert list(ravel.dtype_info(name).values()) == ["float", want.bits, *numbers]
    for kind, bits in itertools.product("iu", [8, 16, 32, 64]):
        want, got = np.iinfo(f"{kind}{bits // 8}"), ravel.dtype_info(f"{kind}{bits}")
        assert (got["bits"], got["min"], got["max"]) == (bits, want.min, want.max)


def random_subscripts(rng):
    terms = ["".join(rng.choice(list("abcdE"), rng.integers(4))) for _ in range(rng.integers(1, 5))]
    sizes = dict(zip("abcdE", rng.choice([0, 1, 2, 3, 5, 12], 5, p=[0.03, 0.12, 0.2, 0.25, 0.2, 0.2])))
    shapes = []
    for term in terms:
        own = {label: 1 if rng.random() < 0.1 else size for label, size in sizes.items()}
        shapes.append([own[label] for label in term])
    kept = [label for label in rng.permutation(sorted(set("".join(terms)))) if rng.random() < 0.5]
    if rng.random() < 0.3:
        for i, term in enumerate(terms):
            at = rng.integers(len(term) + 1)
            terms[i] = term[:at] + "..." + term[at:]
            shapes[i][at:at] = [(), (4,), (2, 1), (2, 4)][rng.integers(4)]
        kept.insert(rng.integers(len(kept) + 1), "...")
    return ", ".join(terms) + ("" if rng.random() < 0.3 else " -> " + "".join(kept)), shapes


def test_einsum():
    rng = np.random.default_rng(5)
    for seed in range(600):
        subscripts, shapes = random_subscripts(rng)
        operands = [np.asarray(sample(shape[::-1], rng.choice(DTYPES), seed + i)).T for i, shape in enumerate(shapes)]
        want = np.einsum(subscripts, *map(wide, operands))
        size = np.einsum(subscripts, *(abs(wide(x)) for x in operands)).max(initial=0)
        inputs = dict(zip("xyzw", operands))
        check(f"einsum('{subscripts}', {', '.join(inputs)})", want, size, **inputs)


def test_einsum_orders_its_products():
    """From the left, the first product would take two terabytes."""
    m, v = sample((500_000, 2), "int64"), sample(500_000, "int64")
    np.testing.assert_array_equal(ravel.einsum("ik,jk,j->i", m, m, v), m @ (m.T @ v))


def test_products():
    for n, dtype in itertools.product([0, 2, 30], DTYPES):
        x, y = sample((n, 3, 4), dtype), sample((3, 4, n), dtype, 1)
        for axes in (0, 2, [1, 0], [[2, 0], [1, 2]], [[], []]):
            check("tensordot(x, y, axes)", np.tensordot(wide(x), wide(y), axes), 999, x=x, y=y, axes=axes)
        y = y[..., 0] if n else sample((3, 4), dtype)
        check("vecdot(x, y)", np.vecdot(wide(x), wide(y)), 999, x=x, y=y)
        check("vecdot(x, y, -2)", np.vecdot(wide(x), wide(y), axis=-2), 999, x=x, y=y)
        check("cross(x, y, -2)", np.cross(wide(x), wide(y), axis=-2), 999, x=x, y=y)
        check("trace(x, 1)", np.linalg.trace(wide(x), offset=1), 9, x=x)
    m = sample((2, 3, 3)) / 9
    for n in range(-3, 14):
        want = np.linalg.matrix_power(m, n)
        check("matrixPower(x, n)", want, 99 * abs(want).max(), x=m, n=n)
    assert ravel.eval("matrixPower([[1, 1], [1, 0]], 91)[0, 0]") == sum(math.comb(91 - k, k) for k in range(46))


def test_filled_arrays():
    for n, dtype in itertools.product([0, 1, 4, 70], ["bool", "int32", "float64", "complex64"]):
        row = sample((n,), dtype)
        assert check("eye(n, dtype(x))", np.eye(n), n=n, x=row).dtype == dtype
        assert check("full([3, n], x)", np.full((3, n), row), n=n, x=row).dtype == dtype
        check("full([n, 9], 2, 'u8')", np.full((n, 9), 2), n=n)
    check("mapDeep(row => diag(row, -1), 1, x)", [np.diag(row, -1) for row in sample((99, 3))], x=sample((99, 3)))
    for program in "diag([1], 2 ** 62)", "diag([1], 1 - 2 ** 31)", "eye(2 ** 62)":
        with pytest.raises(MemoryError, match="too large"):
            ravel.eval(program)


@pytest.mark.parametrize("arguments", ["3", "[1, 2], [0, 1]"])
def test_rolling_takes_one_pass(arguments):
    assert "in all: 1 pass" in ravel.compile(f"x => roll(x, {arguments})").explain(sample((70, 90)))
