"""Complex numbers against NumPy. Every function of the table either gets them right or refuses them."""

import itertools
import pickle

import numpy as np
import pytest
import ravel
from command import assert_fails, run, value
from emitted import run_alone
from ravel._table import rows

DTYPES = [np.complex64, np.complex128]


def numbers(shape, dtype=np.complex128, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)


def result(program, **inputs):
    return np.asarray(ravel.eval(program, **inputs))


def assert_close(actual, expected, ulps=8):
    """Relative to each number's size, since a part that cancels has no digits of its own."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    info = np.finfo(expected.dtype)
    np.testing.assert_allclose(actual, expected, rtol=ulps * info.eps, atol=2 * info.smallest_subnormal)


FORMULAS = ["a + b", "a - b", "a * b", "a / b", "-a", "2 - a", "a * 2.5", "a / 3", "1 / a", "a * x", "x / a", "a ** 2"]
FORMULAS += ["a ** -3", "a ** 0.5", "a ** b", "2 ** a", "a ** 0", "abs(a)", "sqrt(a)", "exp(a)", "log(a)", "angle(a)"]
FORMULAS += ["real(a + b) * imag(a)", "conj(a[::-1]) * b[0]", "where(x > 0, a, 1)", "a * w", "x * w", "(a * b)[1::2]"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5,), (40, 33)])
def test_arithmetic(dtype, shape):
    a, b = numbers(shape, dtype), numbers(shape, dtype, 1)
    inputs = {"a": a, "b": b, "x": b.imag, "w": 1 + 2j}
    for formula in FORMULAS:
        expected = eval(formula, vars(np) | inputs)
        actual = result(formula, **inputs)
        assert actual.dtype == expected.dtype, formula
        np.testing.assert_allclose(actual, expected, rtol=40 * np.finfo(dtype).eps, atol=1e-30, err_msg=formula)


@pytest.mark.parametrize("dtype", DTYPES)
def test_nothing_overflows_on_the_way(dtype):
    info = np.finfo(dtype)
    sizes = [info.smallest_subnormal * 5, info.tiny, info.tiny**0.45, 0.7, 1, 3, info.max**0.43, info.max / 1.5]
    z = np.array([complex(x, -y) for x in sizes for y in sizes], dtype)
    wide = z.astype(np.clongdouble)
    assert_close(result("abs(z)", z=z), abs(wide).astype(info.dtype))
    assert_close(result("sqrt(z)", z=z), np.sqrt(wide).astype(dtype))
    assert_close(result("log(z)", z=z), np.log(wide).astype(dtype))
    with np.errstate(all="ignore"):
        quotients = (wide[:, None] / wide).astype(dtype)
        fits = np.isfinite(abs(quotients))
    assert_close(result("z[:, newaxis] / z", z=z)[fits], quotients[fits])
    large = np.array([np.log(info.max) + 0.3 + 0.8j], dtype)
    assert_close(result("exp(z) / 2", z=large), (np.exp(large.astype(np.clongdouble)) / 2).astype(dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_branch_cuts_and_infinities(dtype):
    parts = [0.0, -0.0, 4.0, -4.0, np.inf, -np.inf]
    z = np.array([complex(x, y) for x in parts for y in parts], dtype)
    with np.errstate(all="ignore"):
        for name in ["sqrt", "log"]:
            actual, expected = result(f"{name}(z)", z=z).view(z.real.dtype), getattr(np, name)(z).view(z.real.dtype)
            np.testing.assert_allclose(actual, expected, rtol=1e-6)
            assert (np.signbit(actual) == np.signbit(expected)).all()
        divisors = np.array([0, np.inf, complex(1, -np.inf)], dtype)
        np.testing.assert_array_equal(result("w / z", w=1 + 2j, z=divisors), (1 + 2j) / divisors)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3, 4), (30, 41)])
def test_summaries_and_products(dtype, shape):
    z = numbers(shape, dtype)
    u, x = z / abs(z), z.real.T
    programs = ["sum(z)", "sum(z * z, axis=0)", "mean(z, axis=1, keepdims=True)", "prod(u)", "prod(z, axis=0)"]
    programs += ["cumsum(z)", "cumsum(z, axis=0)", "matmul(z, x)", "matmul(x, z)", "matmul(z, z[0])", "sum(z[:0])"]
    for program in programs:
        expected = eval(program, vars(np) | {"z": z, "u": u, "x": x})
        actual = result(program.replace("True", "true"), z=z, u=u, x=x)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), program
        assert abs(actual - expected).max() <= 1000 * np.finfo(dtype).eps * abs(expected).max(), program
    holed = np.array([1 + 1j, complex(2, np.nan), 3j], dtype)
    for name in ["sum", "mean", "prod"]:
        assert result(f"{name}(z, skipnan=true)", z=holed) == getattr(np, "nan" + name)(holed)


MOVES = ["z[1]", "z[1, 2]", "z[::-1, 1:]", "z[[2, 0]]", "z[:, [1, 1]]", "z[m]", "T(z)", "view(T(z), [-1])", "[z, z]"]
MOVES += ["concat(z, z, axis=1)", "stack(z, z, axis=-1)", "pad(z, 2)", "pad(z, 25, mode='reflect')", "windows(z, 2)"]
MOVES += ["y = z; y[m] = z[0, 0]; y", "y = z; y[1] = z[0]; y[0, 0] = 0; y", "gatherAlong(z, i, 1)", "z[:, i[0] + 0]"]
MOVES += ["rotateAxis(z, i[:, 0], 1)", "shiftAxis(z, i[0], 0)", "replicateAxis(z, i[0], 1)", "transpose(z, [0, 0])"]
MOVES += [
    "mapDeep(r => [-r, r], 1, z)",
    "[-z, z * 2]",
    "roll(z, 1)",
    "tril(z)",
    "diag(z[0])",
    "tile(z, 2)",
    "diagonal(z)",
]
MOVES += [
    "y = z[0]; for (r of z) y = concat(y, r[0]); y",
    "y = -z; y[m] = 0; y[1:] = z[:-1]; y",
    "first(z)",
    "z[m] * 2",
]
MOVES += ["reshape([7, 99], z)", "vectorize([z[0], z[1, :2]])", "mapDeep(r => r[::-1], 1, z)", "full([2], z[0, 0])"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("side", [3, 20])
@pytest.mark.parametrize("start", ["", "z = -z; "])
def test_moving_complex_numbers_is_moving_their_parts(dtype, side, start):
    z = numbers((side, side), dtype)
    others = {"m": z.real > 0, "i": np.random.default_rng(0).integers(0, 3, z.shape)}
    for program in MOVES:
        actual, real, imag = (result(start + program, z=part, **others) for part in (z, z.real, z.imag))
        assert actual.dtype == dtype, program
        np.testing.assert_array_equal(actual, real + 1j * imag, program)


# What the functions that do more than move elements should give.
NUMPY = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide, "pow": np.power, "neg": np.negative}
NUMPY |= {"eq": np.equal, "ne": np.not_equal, "isNaN": np.isnan, "isInf": np.isinf, "isFinite": np.isfinite}
SAME_NAMES = "abs sqrt exp log real imag conj angle sum mean prod cumsum cumprod var std matmul trace diff"
NUMPY |= {name: getattr(np, name) for name in SAME_NAMES.split()}
NUMPY |= {"norm": np.linalg.norm, "matrixPower": np.linalg.matrix_power, "countNonzero": np.count_nonzero}
NUMPY |= {"tensordot": np.tensordot, "vecdot": lambda a, b, axis=-1: np.vecdot(a, b, axis=axis)}
TESTED_ELSEWHERE = {"dtype", "text", "show", "bitcast", "equalsDeep", "isClose", "fft", "ifft", "irfft"}


def atoms(value):
    value = value.tolist() if isinstance(value, ravel.Array | np.ndarray) else value
    value = list(value.values()) if isinstance(value, dict) else value
    return [atom for item in value for atom in atoms(item)] if isinstance(value, list) else [value]


def call(name, arguments):
    names = dict(zip("abc", arguments, strict=False))
    return atoms(ravel.eval(f"{name}({', '.join(names)})", **names))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", sorted({row.name for row in rows()} - TESTED_ELSEWHERE))
def test_each_function_is_right_or_refuses(name):
    z = numbers((2, 2))
    complexes = [z, z[0], z[0, 0]]
    pool = [*complexes, 1, np.array([1, 0]), np.array([[True, False], [True, True]])]
    for count in (1, 2, 3):
        for chosen in itertools.product(range(len(pool)), repeat=count):
            if min(chosen) >= len(complexes):
                continue
            arguments = [pool[i] for i in chosen]
            try:
                actual = call(name, arguments)
            except (TypeError, ValueError, IndexError):
                continue
            if name in NUMPY:
                np.testing.assert_allclose(actual, np.ravel(NUMPY[name](*arguments)), rtol=1e-12, err_msg=str(chosen))
                continue
            # Each number is replaced by its real part, which tells it from the others.
            moved = call(name, [np.real(each) for each in arguments])
            originals = {number.real: number for number in z.flat}
            assert actual == [originals.get(atom, atom) for atom in moved], chosen
            assert name not in {"lt", "min", "max", "sort", "argmax", "unique"}


@pytest.mark.parametrize(
    "program",
    ["z < z", "cast(z, 'f64')", "sort([z, z[:1]])", "max({a: z})", "x = zeros([2]); x[0] = z[0]; x", "z ? 1 : 2"],
)
def test_refusals_name_the_dtype(program):
    with pytest.raises(TypeError, match="c128"):
        ravel.eval(program, z=numbers(2))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("side", [3, 20])
def test_folds_spreads_and_contractions(dtype, side):
    z = numbers((side, side), dtype)
    x, wide = z.real.copy(), z.astype(np.complex128)
    for program, expected in {
        "reduceAxis(z, add, 1)": wide.sum(1),
        "reduceAxis(z[:0], mul)": np.ones(side, complex),
        "reduceDeep(z[:, :0], mul)": np.ones(side, complex),
        "reduceAll(z, sub)": np.subtract.reduce(wide.ravel()),
        "reduceDeep(z, (a, b) => a + 2 * b, init=0)": 2 * wide.sum(1),
        "scanAxis(x, add, 1, complex(0, 1))": x.cumsum(1) + 1j,
        "scanAxisLast(z, add, 1)": wide[:, ::-1].cumsum(1)[:, ::-1],
        "cumprod(z, axis=1)": wide.cumprod(1),
        "var(z, axis=0, ddof=1)": wide.var(0, ddof=1),
        "norm(z, 1, axis=1)": np.linalg.norm(wide, 1, axis=1),
        "einsum('ij,jk,kk->i', z, x, z)": np.einsum("ij,jk,kk->i", wide, x, wide),
        "einsum('ij,kl->k', x, z)": np.einsum("ij,kl->k", x, wide),
        "vecdot(z, z[::-1])": np.vecdot(wide, wide[::-1]),
    }.items():
        actual = result(program, z=z, x=x)
        assert (actual.dtype, actual.shape) == (dtype if np.iscomplexobj(expected) else x.dtype, expected.shape), (
            program
        )
        assert abs(actual - expected).max() <= 1000 * np.finfo(dtype).eps * abs(expected).max(), program


def test_a_lambda_over_real_rows_may_give_complex_ones():
    x = numbers((40, 30)).real
    assert_close(result("mapDeep(r => complex(r, sum(r[:1])), 1, x)", x=x), x + 1j * x[:, :1])
    assert_close(result("[x + 1, complex(x, 1)]", x=x), np.stack([x + 1, x + 1j]))


def test_arithmetic_compiles_to_c(tmp_path):
    z = numbers((3, 100), np.complex64)
    program = "{z: sqrt(z * conj(z[::-1]) / (z + complex(1, 2))), size: abs(sum(z, axis=0))}"
    pairs, size = run_alone(tmp_path, program, {"z": z})
    assert_close(pairs.view(np.complex64)[..., 0], np.sqrt(z * z[::-1].conj() / (z + (1 + 2j))))
    np.testing.assert_allclose(size, abs(z.sum(axis=0)), atol=1e-5)


@pytest.mark.parametrize("dtype", DTYPES)
def test_python_objects(dtype):
    z = numbers((2, 3), dtype)
    array = ravel.asarray(z[:, ::2])
    assert array.tolist() == z[:, ::2].tolist() and complex(array[0, 0]) == z[0, 0]
    assert np.shares_memory(np.from_dlpack(array), z) and np.shares_memory(np.asarray(array), z)
    assert ravel.asarray(z.__dlpack__()).tolist() == z.tolist()
    assert pickle.loads(pickle.dumps(array)).tolist() == array.tolist()
    assert ravel.cast(z.real, z.dtype).dtype == array.dtype
    assert str(ravel.asarray([1, 2 - 0.5j])) == "[1.0+0.0j, 2.0-0.5j]"
    assert ravel.is_close(1j, [1.000001j, 1.1j, 1]).tolist() == [True, False, False]
    assert ravel.dtype_info(z.dtype)["eps"] == np.finfo(dtype).eps
    assert ravel.equals_deep([1, 2j], [1.0, 2j]) and not ravel.equals_deep(1j, 0)
    np.testing.assert_array_equal(ravel.bitcast(z, "u8"), z.view(np.uint8))


@pytest.mark.parametrize("dtype", ["<c8", ">c8", "<c16", ">c16"])
def test_files(dtype, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    z = np.asfortranarray(np.array([[1 + 2j, -0.5j], [3, 4j]], dtype))
    np.save("z.npy", z)
    assert value("z", "z=z.npy") == {"real": z.real.tolist(), "imag": z.imag.tolist()}
    value("{square: z * z}", "z=z.npy", "-o", "out.npz")
    np.testing.assert_array_equal(np.load("out.npz")["square"], z * z)
    assert value("info", "z.npy")[0]["size"] == 4
    np.save("other.npy", z.conj())
    assert (run("diff", "z.npy", "z.npy").returncode, run("diff", "z.npy", "other.npy").returncode) == (0, 1)
    for extension in ["csv", "png", "safetensors"]:
        assert_fails(["z", "z=z.npy", "-o", f"out.{extension}"], "real and imag")
    assert_fails(["{a: z[0]}", "z=z.npy", "-o", "out.csv"], "real and imag")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "shapes", [((1,), (1,)), ((1301,), (1301,)), ((37, 41), (41,)), ((), (7, 99)), ((50, 1), (50, 9))]
)
def test_stored_products_have_the_bits_of_the_formula(dtype, shapes):
    a, b = (np.asarray(numbers(shape, dtype, seed)) for seed, shape in enumerate(shapes))
    for left in a, np.flip(a):
        got = result("a * b", a=np.asarray(left), b=b)
        np.testing.assert_array_equal(got.real, left.real * b.real - left.imag * b.imag, strict=True)
        np.testing.assert_array_equal(got.imag, left.real * b.imag + left.imag * b.real, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(3,), (1301,), (131, 157)])
def test_conjugates_and_pending_factors_have_the_bits_of_the_formula(dtype, shape):
    def times(a, b):
        return (a.real * b.real - a.imag * b.imag) + 1j * (a.real * b.imag + a.imag * b.real)

    a, b = numbers(shape, dtype), numbers(shape, dtype, 1)
    cases = {
        "conj(b)": b.conj(),
        "conj(b[::-1])": b[::-1].conj(),
        "imag(conj(b))": -b.imag,
        "conj(b)[1:] + 1": b.conj()[1:] + 1,
        "a * conj(b)": times(a, b.conj()),
        "conj(a) * conj(b[::-1])": times(a.conj(), b[::-1].conj()),
        "conj(a) * b[0]": times(a.conj(), b[0]),
        "c = conj(a); a[0] = 0; c * b": times(a.conj(), b),
        "(a + b) * (a - b)": times(a + b, a - b),
        "a * real(b)[0]": a.real * b.real[0] + 1j * (a.imag * b.real[0]),
    }
    for program, expected in cases.items():
        np.testing.assert_array_equal(result(program, a=a, b=b), expected, program, strict=True)
