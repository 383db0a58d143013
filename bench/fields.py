"""Images, sound, groups and ragged data, against the library that each field uses."""

import numpy as np
import scipy
from workload import Array, Inputs, Workload, floats, ints, nv12, pixels, rng


def smooth(*shape: int) -> Array:
    """Like a photograph, with no sharp edges, and dark at the border."""
    blurred = scipy.ndimage.gaussian_filter(rng.random(shape), (4, 4, 0)[: len(shape)])
    image = np.clip((blurred - 0.5) * 1500 + 128, 0, 255)
    fade = np.minimum(np.outer(np.hanning(shape[0]), np.hanning(shape[1])) * 50, 1)
    return np.array(image * fade.reshape(shape[:2] + (1,) * (len(shape) - 2)), np.uint8)


def lists(count: int) -> Inputs:
    n = ints(16, count, dtype=np.int64) + 1
    return {"v": floats(int(n.sum())), "n": n}


def turn(scale: float, x: float, y: float) -> Array:
    return np.array([[0.955 * scale, 0.296 * scale, x], [-0.296 * scale, 0.955 * scale, y]])


BELL = np.array([1, 4, 6, 4, 1], np.float32) / 16
FRAMES = "f = np.lib.stride_tricks.sliding_window_view(x, 400)[::160] * w\n"

WORKLOADS = [
    # Images
    Workload(
        "resize-pillow",
        lambda: {"p": smooth(1080, 1920, 3)},
        "resize(p, [256, 455], mode='cubic', like='pillow')",
        ["o = np.asarray(Image.fromarray(p).resize((455, 256), Image.BICUBIC))"],
        [
            "o = torch.nn.functional.interpolate(p[None].permute(0, 3, 1, 2), (256, 455), mode='bicubic',"
            " antialias=True)[0].permute(1, 2, 0)"
        ],
        atol=2,
    ),
    Workload(
        "upscale-planes",
        lambda: {"x": floats(8, 160, 160)},
        "resize(x, [640, 640], axes=[1, 2])",
        ["o = np.empty((8, 640, 640), np.float32)\nfor m, to in zip(x, o): cv2.resize(m, (640, 640), to)"],
        atol=1e-4,
    ),
    Workload(
        "warp-face",
        lambda: {"p": smooth(720, 1280, 3), "m": turn(0.4, -200, 10)},
        "warp(p, m, [112, 112])",
        ["o = cv2.warpAffine(p, m, (112, 112))"],
        atol=2,
    ),
    Workload(
        "warp-frame",
        lambda: {"p": smooth(1080, 1920, 3), "m": turn(0.5, -200, 150)},
        "warp(p, m, [640, 640])",
        ["o = cv2.warpAffine(p, m, (640, 640))"],
        atol=2,
    ),
    Workload(
        "blur",
        lambda: {"p": floats(720, 1280), "k": BELL},
        "correlate(correlate(p, k, axes=[0], border='reflect'), k, axes=[1], border='reflect')",
        ["o = cv2.sepFilter2D(p, -1, k, k)"],
    ),
    Workload(
        "nv12-to-rgb",
        lambda: {"f": nv12(1080, 1920)},
        "yuvToRgb(f[:1080], f[1080:, ::2], f[1080:, 1::2])",
        ["o = cv2.cvtColor(f, cv2.COLOR_YUV2RGB_NV12)"],
        atol=1,
    ),
    Workload(
        "swap-channels",
        lambda: {"p": pixels(1080, 1920, 3)},
        "p[..., [2, 1, 0]]",
        ["o = cv2.cvtColor(p, cv2.COLOR_BGR2RGB)"],
    ),
    Workload(
        "components",
        lambda: {"m": smooth(960, 960) > 150},
        "label(m).count",
        ["o = np.int64(cv2.connectedComponents(m.view(np.uint8))[0] - 1)"],
    ),
    Workload(
        "assign",
        lambda: {"c": rng.random((200, 260))},
        "assign(c).columns",
        ["o = scipy.optimize.linear_sum_assignment(c)[1]"],
    ),
    # Sound
    Workload(
        "rfft-512",
        lambda: {"x": floats(1000, 512)},
        "rfft(x)",
        ["o = scipy.fft.rfft(x)"],
        ["o = torch.fft.rfft(x)"],
        ["o = jnp.fft.rfft(x)"],
        atol=1e-3,
    ),
    Workload(
        "fft-long",
        lambda: {"x": floats(1 << 16) + 1j * floats(1 << 16)},
        "fft(x)",
        ["o = scipy.fft.fft(x)"],
        ["o = torch.fft.fft(x)"],
        ["o = jnp.fft.fft(x)"],
        atol=1e-2,
    ),
    Workload(
        "log-mel",
        lambda: {"x": floats(480_000), "w": np.hanning(400).astype(np.float32), "m": abs(floats(201, 80))},
        "log10(max(matmul(abs(rfft(windows(x, 400, 160) * w)) ** 2, m), 1e-10))",
        [FRAMES + "s = scipy.fft.rfft(f); o = np.log10(np.maximum((s.real ** 2 + s.imag ** 2) @ m, 1e-10))"],
        ["s = torch.fft.rfft(x.unfold(0, 400, 160) * w); o = ((s.real ** 2 + s.imag ** 2) @ m).clamp(1e-10).log10()"],
        atol=1e-4,
    ),
    Workload(
        "biquads",
        lambda: {"x": floats(480_000), "s": scipy.signal.butter(4, 0.2, output="sos").astype(np.float32)},
        "sosFilter(x, s).values",
        ["o = scipy.signal.sosfilt(s, x)"],
        atol=1e-4,
    ),
    Workload(
        "resample",
        lambda: {"x": floats(441_000)},
        "resample(x, 160, 441)",
        ["o = scipy.signal.resample_poly(x, 160, 441)"],
        atol=1e-4,
    ),
    Workload(
        "long-filter",
        lambda: {"x": floats(480_000), "k": floats(8000)},
        "convolve(x, k)",
        ["o = scipy.signal.oaconvolve(x, k, 'valid')"],
        atol=1e-2,
    ),
    # Narrow products
    Workload(
        "matmul-i8",
        lambda: {k: (ints(255, 512, 512) - 127).astype(np.int8) for k in "ab"},
        "matmul(a, b)",
        ["o = (a.astype(float) @ b.astype(float)).astype(np.int32)"],
        ["o = torch._int_mm(a, b)"],
    ),
    Workload(
        "matvec-f16",
        lambda: {"a": floats(4096, 2048).astype(np.float16), "v": floats(2048).astype(np.float16)},
        "matmul(a, v)",
        ["o = a.astype(np.float32) @ v.astype(np.float32)"],
        ["o = (a @ v).float()"],
        atol=0.05,
    ),
    # Groups and ragged data
    Workload(
        "group-sum",
        lambda: {"k": ints(1000, 2_000_000, dtype=np.int64), "v": rng.random(2_000_000)},
        "scatter(zeros([1000]), k, v, add)",
        ["o = np.bincount(k, v)"],
        ["o = torch.zeros(1000, dtype=v.dtype).index_add_(0, k, v)"],
    ),
    Workload(
        "factorise",
        lambda: {"k": rng.choice(ints(1 << 40, 20_000, dtype=np.int64), 2_000_000)},
        "groups(k).inverse",
        ["o = np.unique(k, return_inverse=True)[1]"],
        other=["o = pd.factorize(k, sort=True)[0]"],
    ),
    Workload(
        "ragged-sum",
        lambda: lists(1_000_000),
        "sum(partition(v, n) * 2 + 1, axis=1)",
        ["o = np.add.reduceat(v * 2 + 1, n.cumsum() - n)"],
        other=["o = ak.to_numpy(ak.sum(ak.unflatten(v, n) * 2 + 1, axis=1))"],
        atol=1e-4,
    ),
    Workload(
        "ragged-filter",
        lambda: lists(1_000_000),
        "r = partition(v, n); lengths(r[r > 0])",
        ["r = ak.unflatten(v, n); o = ak.to_numpy(ak.num(r[r > 0]))"],
    ),
    Workload(
        "ragged-pad",
        lambda: lists(1_000_000),
        "take(partition(v, n), [size(n), 16])",
        ["o = np.zeros((len(n), 16), np.float32); o[np.arange(16) < n[:, None]] = v"],
    ),
    Workload(
        "rolling-max",
        lambda: {"x": floats(1_000_000)},
        "max(windows(x, 1001), axis=1)",
        ["o = scipy.ndimage.maximum_filter1d(x, 1001)[500:-500]"],
    ),
    Workload(
        "rolling-median",
        lambda: {"x": rng.random(200_000)},
        "median(windows(x, 1001), axis=1)",
        ["o = pd.Series(x).rolling(1001).median().to_numpy()[1000:]"],
        other=["o = scipy.ndimage.median_filter(x, 1001)[500:-500]"],
    ),
]
