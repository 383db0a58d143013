"""Warps, filters, regions and assignments, against OpenCV and SciPy."""

import cv2
import numpy as np
import pytest
import ravel
from pictures import as_graph, assert_near, noise, random_cases
from scipy import ndimage, optimize, spatial

MODES = {"nearest": cv2.INTER_NEAREST, "linear": cv2.INTER_LINEAR, "cubic": cv2.INTER_CUBIC}
BORDERS = {"constant": cv2.BORDER_CONSTANT, "edge": cv2.BORDER_REPLICATE, "reflect": cv2.BORDER_REFLECT_101}
COLOUR = (7, 200, 31, 90)


def near(got, want, x, mode):
    """A coordinate's last bit in f32 shows where 16-bit neighbours differ by their whole range."""
    levels = 0 if mode == "nearest" else 1 if x.dtype == np.uint8 else 3
    assert_near(got, want.reshape(want.shape[:2] + x.shape[2:]), x.dtype, levels, atol=0.01)


def colour_for(x):
    return list(COLOUR[: x.shape[2]]) if x.ndim == 3 else COLOUR[0]


def opencv(f, x, *arguments, **options):
    """With two channels OpenCV rounds its coordinates, so it is given four."""
    if x.shape[2:] == (2,):
        return f(np.tile(x, 2), *arguments, borderValue=COLOUR, **options)[..., :2]
    return f(x, *arguments, borderValue=COLOUR, **options)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(("mode", "border"), [(m, b) for m in MODES for b in BORDERS if (m, b) != ("cubic", "reflect")])
def test_warp_and_sample(mode, border, dtype):
    rng = np.random.default_rng(0)
    for i, (x, sizes) in enumerate(random_cases(1, 20, dtype, 60)):
        m = (np.eye(3) + rng.uniform(-1, 1, (3, 3)) * [[0.4, 0.4, 9], [0.4, 0.4, 9], [0.002, 0.002, 0]])[: 2 + i % 2]
        inverse, warp = i % 4 > 1, cv2.warpPerspective if i % 2 else cv2.warpAffine
        flags = MODES[mode] | inverse * cv2.WARP_INVERSE_MAP
        want = opencv(warp, x, m, sizes[::-1], flags=flags, borderMode=BORDERS[border])
        near(ravel.warp(x, m, sizes, mode, border, colour_for(x), inverse), want, x, mode)
        ys, xs = rng.uniform(-30, 90, (2, *sizes)).astype(np.float32)
        want = opencv(cv2.remap, x, xs, ys, MODES[mode], borderMode=BORDERS[border])
        near(ravel.sample(x, ys, xs, mode, border, colour_for(x)), want, x, mode)


def test_a_cubic_reflects_as_pad_does():
    rng = np.random.default_rng(0)
    for x, sizes in random_cases(1, 20, np.float32, 40):
        ys, xs = (rng.integers(-30 * 64, 60 * 64, (2, *sizes)) / 64).astype(np.float32)
        padded = np.pad(x, [(70, 70), (70, 70), (0, 0)][: x.ndim], "reflect")
        want = opencv(cv2.remap, padded, xs + 70, ys + 70, cv2.INTER_CUBIC)
        near(ravel.sample(x, ys, xs, "cubic", "reflect"), want, x, "cubic")


@pytest.mark.parametrize(
    "m", [[[2, 0, 0], [0, 2, 0]], [[1, 0, 0.5], [0, 1, -0.5]], [[0.4, 0, 0], [0, 0.4, 0], [0, 0, 1]]]
)
def test_nearest_breaks_ties_as_opencv_does(m):
    x, m = noise(np.random.default_rng(0), (50, 70), np.uint8), np.array(m, float)
    want = (cv2.warpAffine if len(m) == 2 else cv2.warpPerspective)(x, m, (64, 40), flags=cv2.INTER_NEAREST)
    np.testing.assert_array_equal(ravel.warp(x, m, [40, 64], "nearest"), want)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_the_graph_gives_the_bits_of_the_kernel(dtype, mode, border):
    rng = np.random.default_rng(1)
    x, at = noise(rng, (40, 50, 3), dtype), rng.uniform(-20, 70, (2, 60, 70)).astype(np.float32)
    at[:, :30] = rng.choice([np.nan, np.inf, -np.inf, 1e9, -3e38, 0, 39, 46, 0.5, -1, 8388609], (2, 30, 70))
    options = f"'{mode}', '{border}', [1, 2, 3]"
    m = "[[0.9, 0.3, -4], [-0.3, 0.8, 9], [0.02, -0.02, 1]]"
    program = f"stack(sample(x[:, 3:], at[0], at[1], {options}), warp(x, {m}, [60, 70], {options}))"
    np.testing.assert_array_equal(as_graph(program, x=x, at=at), ravel.eval(program, x=x, at=at))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
@pytest.mark.parametrize("name", ["correlate", "convolve"])
@pytest.mark.parametrize("border", [None, "constant", "edge", "reflect"])
def test_filters(name, border, dtype):
    rng = np.random.default_rng(2)
    for x, _ in random_cases(3, 15, dtype, 40):
        axes = rng.permutation(x.ndim)[: rng.integers(1, 3)].tolist()
        k = rng.integers(-5, 6, rng.integers(1, 16, len(axes))).astype(np.int16)
        spread = np.moveaxis(k.reshape(k.shape + (1,) * (x.ndim - k.ndim)), range(k.ndim), axes)
        mode = {"edge": "nearest", "reflect": "mirror"}.get(border, "constant")
        want = getattr(ndimage, name)(x.astype(float), spread, mode=mode)
        for axis, taps in enumerate(spread.shape if border is None else []):
            first = (taps - (name == "convolve")) // 2
            want = want.take(range(first, first + x.shape[axis] - taps + 1), axis)
        got = getattr(ravel, name)(x, k, axes, border)
        assert_near(got, want, np.int32 if dtype == np.uint8 else dtype, levels=0, atol=0.02)


@pytest.mark.parametrize("border", ["null", "'constant'", "'edge'", "'reflect'"])
def test_the_formula_gives_the_bits_of_the_float_kernel(border):
    x = noise(np.random.default_rng(3), (30, 6000, 3), np.float32)
    program = f"convolve(correlate(x, x[0, :7, 0], [0], {border}), x[1, :4], [1, 0], {border})"
    np.testing.assert_array_equal(as_graph(program, x=x), ravel.eval(program, x=x))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("picks", ["[2, 1, 0]", "[-1, 0]", "[0, 0, 1, 2]", "::-1"])
@pytest.mark.parametrize("channels", [3, 4, 7])
def test_picking_channels(dtype, picks, channels):
    x = noise(np.random.default_rng(4), (9, 37, channels), dtype)
    np.testing.assert_array_equal(ravel.eval(f"x[..., {picks}]", x=x), eval(f"x[..., {picks}]"))
    with pytest.raises(IndexError):
        ravel.eval("x[..., [0, 7]]", x=x)


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("share", [0.1, 0.45, 0.6, 0.97])
def test_label_and_regions(connectivity, share):
    rng = np.random.default_rng(4)
    for shape in [(1, 1), (1, 200), (200, 1), (37, 64), (50, 129), (90, 31)]:
        mask = rng.random(shape) < share
        want, count = ndimage.label(mask, np.ones((3, 3)) if connectivity == 8 else None)
        got = ravel.label(mask, connectivity)
        assert_near(got["labels"], want, np.int32, levels=0)
        assert int(got["count"]) == count
        found = ravel.regions(want)
        assert found["area"].tolist() == np.bincount(want.ravel())[1:].tolist()
        assert found["box"].tolist() == [[x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(want)]
        centres = np.reshape(ndimage.center_of_mass(mask, want, range(1, count + 1)), (count, 2))
        np.testing.assert_allclose(found["centre"], centres[:, ::-1])


@pytest.mark.parametrize("count", [4, 7, 30, 2000])
@pytest.mark.parametrize("whole", [False, True])
def test_hull_and_least_rectangle(count, whole):
    rng = np.random.default_rng(count)
    for _ in range(20):
        points = rng.normal(0, 9, (count, 2)) @ rng.normal(size=(2, 2))
        points = np.vstack([points.round(), [[0, 0], [1, 0], [0, 1]]]) if whole else points
        hull, want = points[ravel.hull(points).tolist()], points[spatial.ConvexHull(points).vertices]
        np.testing.assert_array_equal(hull, np.roll(want, -np.lexsort(want.T[::-1])[0], 0))
        corners = np.asarray(ravel.min_rect(points))
        sides = corners[[1, 3]] - corners[0]
        assert np.linalg.det(sides) == pytest.approx(np.prod(cv2.minAreaRect(np.float32(points))[1]), rel=1e-3)
        np.testing.assert_allclose([*corners[2], sides[0] @ sides[1]], [*(corners[1] + sides[1]), 0], atol=1e-9)
        assert np.abs((points - corners[0]) @ np.linalg.inv(sides) - 0.5).max() < 0.5 + 1e-9


@pytest.mark.parametrize("levels", [1, 3, 50, 10**9])
def test_assign_breaks_ties_as_scipy_does(levels):
    rng = np.random.default_rng(levels)
    for _ in range(60):
        cost = rng.integers(0, levels, rng.integers(1, 80, 2)) / 7 - 1
        cost[(rng.random(cost.shape) < 0.2) & ~np.eye(*cost.shape, dtype=bool)] = np.inf
        got = ravel.assign(cost)
        np.testing.assert_array_equal([got["rows"], got["columns"]], optimize.linear_sum_assignment(cost))


@pytest.mark.parametrize("border", [*BORDERS, None])
@pytest.mark.parametrize(("shape", "axis"), [((9, 300), 0), ((7, 101, 3), 0), ((2, 6, 270), 1)])
def test_filtering_down_and_then_across_gives_the_bits_of_the_graph(shape, axis, border):
    x = noise(np.random.default_rng(2), shape, np.float32)
    padding = f", border='{border}'" if border else ""
    program = f"correlate(correlate(x, k, axes=[{axis}]{padding}), k[1:], axes=[{axis + 1}]{padding})"
    k = np.float32([0.1, 0.2, 0.4, 0.7, -0.3])
    np.testing.assert_array_equal(as_graph(program, x=x, k=k), ravel.eval(program, x=x, k=k))
