"""More programs, at odd sizes. They check that what was tuned for those in programs.py carries over."""

from workload import Workload, floats, pixels

WORKLOADS = [
    Workload(
        "rms-norm",
        lambda: {"x": floats(301, 1153), "g": floats(1153)},
        "x / sqrt(mean(x * x, axis=1, keepdims=true) + 1e-6) * g",
        both=("o = x / xp.sqrt((x * x).mean(1, keepdims=True) + 1e-6) * g"),
        torch=["o = torch.nn.functional.rms_norm(x, (1153,), g, 1e-6)"],
    ),
    Workload(
        "instance-norm",
        lambda: {"x": floats(37, 61, 83)},
        "d = x - mean(x, axis=[1, 2], keepdims=true); d / sqrt(mean(d * d, axis=[1, 2], keepdims=true) + 1e-5)",
        both=("d = x - x.mean((1, 2), keepdims=True); o = d / xp.sqrt((d * d).mean((1, 2), keepdims=True) + 1e-5)"),
        torch=["o = torch.nn.functional.instance_norm(x[None])[0]"],
    ),
    Workload(
        "swiglu",
        lambda: {"x": floats(97, 5502)},
        "a = x[:, :2751]; a * sigmoid(a) * x[:, 2751:]",
        ["a = x[:, :2751]; o = a / (1 + np.exp(-a)) * x[:, 2751:]"],
        ["o = torch.nn.functional.silu(x[:, :2751]) * x[:, 2751:]"],
        ["o = jax.nn.silu(x[:, :2751]) * x[:, 2751:]"],
    ),
    Workload(
        "laplace",
        lambda: {"p": floats(719, 1283)},
        "p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]",
        both=("o = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]"),
        other=["o = cv2.Laplacian(p, -1)[1:-1, 1:-1]"],
    ),
    Workload(
        "blur-rgb",
        lambda: {"p": pixels(601, 803, 3)},
        "r = p[:-2] + 2 * p[1:-1] + p[2:]; cast((r[:, :-2] + 2 * r[:, 1:-1] + r[:, 2:] + 8) >> 4, 'u8')",
        both=(
            "w = p.astype(xp.uint16); r = w[:-2] + 2 * w[1:-1] + w[2:];"
            " o = ((r[:, :-2] + 2 * r[:, 1:-1] + r[:, 2:] + 8) >> 4).astype(xp.uint8)"
        ),
        other=["o = cv2.GaussianBlur(p, (3, 3), 0)[1:-1, 1:-1]"],
        atol=1,
    ),
    Workload(
        "motion",
        lambda: {"a": pixels(577, 1031, 3), "b": pixels(577, 1031, 3)},
        "max(abs(a - b), axis=2) > 25",
        both=("o = abs(a.astype(xp.int16) - b).max(2) > 25"),
        other=["d = cv2.split(cv2.absdiff(a, b)); o = cv2.max(cv2.max(d[0], d[1]), d[2]) > 25"],
    ),
    Workload(
        "max-pool",
        lambda: {"x": floats(31, 114, 150)},
        "max(view(x, [31, 57, 2, 75, 2]), axis=[2, 4])",
        both=("o = x.reshape(31, 57, 2, 75, 2).max((2, 4))"),
        torch=["o = torch.nn.functional.max_pool2d(x, 2)"],
    ),
    Workload(
        "chamfer",
        lambda: {"a": floats(1201, 3), "b": floats(907, 3)},
        "min(sum((a[:, newaxis] - b) ** 2, axis=2), axis=1)",
        both=("o = ((a[:, None] - b) ** 2).sum(2).min(1)"),
        torch=["o = torch.cdist(a, b).amin(1) ** 2"],
        atol=1e-4,
    ),
    Workload(
        "density",
        lambda: {"x": floats(1499), "s": floats(811)},
        "mean(exp(-50 * (x[:, newaxis] - s) ** 2), axis=1)",
        both=("o = xp.exp(-50 * (x[:, None] - s) ** 2).mean(1)"),
        torch=["o = (x[:, None] - s).square_().mul_(-50).exp_().mean(1)"],
    ),
    Workload(
        "cosine",
        lambda: {"a": floats(5003, 96), "b": floats(5003, 96)},
        "sum(a * b, axis=1) / sqrt(sum(a * a, axis=1) * sum(b * b, axis=1))",
        both=("o = (a * b).sum(1) / xp.sqrt((a * a).sum(1) * (b * b).sum(1))"),
        torch=["o = torch.nn.functional.cosine_similarity(a, b)"],
    ),
    Workload(
        "decode-boxes",
        lambda: {"t": floats(25201, 4), "a": floats(25201, 4) + 2},
        "c = t[:, :2] * a[:, 2:] + a[:, :2]; h = exp(t[:, 2:]) * a[:, 2:] / 2; concat(c - h, c + h, axis=1)",
        both=(
            "c = t[:, :2] * a[:, 2:] + a[:, :2]; h = xp.exp(t[:, 2:]) * a[:, 2:] / 2;"
            " o = xp.concatenate([c - h, c + h], 1)"
        ),
    ),
    Workload(
        "white-balance",
        lambda: {"p": pixels(487, 651, 3)},
        "m = cast(mean(p, axis=[0, 1]), 'f32'); cast(p * (mean(m) / m), 'u8')",
        both=(
            "m = p.sum((0, 1), dtype=xp.int32).astype(xp.float32) / (487 * 651);"
            " o = xp.clip(p * (m.mean() / m), 0, 255).astype(xp.uint8)"
        ),
        atol=1,
    ),
]
