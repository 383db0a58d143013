"""Whole programs, written as a user would write them."""

import numpy as np
from workload import Array, Workload, floats, ints, nv12, pixels, rng


def boxes(n: int) -> Array:
    corner = rng.random((n, 2), dtype=np.float32) * 600
    return np.hstack([corner, corner + 10 + rng.random((n, 2), dtype=np.float32) * 100])


WORKLOADS = [
    Workload(
        "layer-norm",
        lambda: {"x": floats(512, 768), "g": floats(768), "b": floats(768)},
        "d = x - mean(x, axis=1, keepdims=true); d / sqrt(mean(d * d, axis=1, keepdims=true) + 1e-5) * g + b",
        both=("d = x - x.mean(1, keepdims=True); o = d / xp.sqrt((d * d).mean(1, keepdims=True) + 1e-5) * g + b"),
        torch=["o = torch.nn.functional.layer_norm(x, (768,), g, b)"],
        c="FOR(i, 512) { float *r = x + i * 768, m = 0, v = 0; FOR(j, 768) m += r[j]; m /= 768;"
        " FOR(j, 768) v += (r[j] - m) * (r[j] - m); v = sqrtf(v / 768 + 1e-5f);"
        " FOR(j, 768) o[i * 768 + j] = (r[j] - m) / v * g[j] + b[j]; }",
    ),
    Workload(
        "gelu",
        lambda: {"x": floats(128, 3072) * 4},
        "0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))",
        both=("o = 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))"),
        torch=["o = torch.nn.functional.gelu(x, approximate='tanh')"],
        c="FOR(i, 128 * 3072) o[i] = 0.5f * x[i] * (1 + tanhf(0.7978845608f * (x[i] + 0.044715f * x[i] * x[i] *"
        " x[i])));",
    ),
    Workload(
        "log-softmax",
        lambda: {"x": floats(64, 32000) * 9},
        "z = x - max(x, axis=1, keepdims=true); z - log(sum(exp(z), axis=1, keepdims=true))",
        both=("z = x - x.max(1, keepdims=True); o = z - xp.log(xp.exp(z).sum(1, keepdims=True))"),
        torch=["o = x.log_softmax(1)"],
        atol=1e-4,
        c="FOR(i, 64) { float *r = x + i * 32000, m = r[0], s = 0; FOR(j, 32000) m = fmaxf(m, r[j]);"
        " FOR(j, 32000) s += expf(r[j] - m); s = logf(s); FOR(j, 32000) o[i * 32000 + j] = r[j] - m - s; }",
    ),
    Workload(
        "attention",
        lambda: {k: floats(12, 384, 64) for k in "qkv"},
        "matmul(softmax(matmul(q, transpose(k, 0, 2, 1)) / 8), v)",
        both=(
            "s = q @ k.transpose(0, 2, 1) / 8; e = xp.exp(s - s.max(2, keepdims=True));"
            " o = e / e.sum(2, keepdims=True) @ v"
        ),
        torch=["o = torch.nn.functional.scaled_dot_product_attention(q[None], k[None], v[None])[0]"],
    ),
    Workload(
        "rotary",
        lambda: {"x": floats(512, 12, 64), "c": floats(512, 1, 32), "s": floats(512, 1, 32)},
        "a = x[..., :32]; b = x[..., 32:]; concat(a * c - b * s, b * c + a * s, axis=2)",
        both=("a = x[..., :32]; b = x[..., 32:]; o = xp.concatenate([a * c - b * s, b * c + a * s], 2)"),
        c="FOR(t, 512) FOR(h, 12) FOR(j, 32) { int at = (t * 12 + h) * 64 + j; float a = x[at], b = x[at + 32];"
        " o[at] = a * c[t * 32 + j] - b * s[t * 32 + j]; o[at + 32] = b * c[t * 32 + j] + a * s[t * 32 + j]; }",
    ),
    Workload(
        "pool-normalise",
        lambda: {"x": floats(32, 128, 384), "m": (rng.random((32, 128)) < 0.8).astype(np.float32)},
        "p = sum(x * m[..., newaxis], axis=1) / sum(m, axis=1, keepdims=true);"
        " p / sqrt(sum(p * p, axis=1, keepdims=true))",
        both=(
            "p = (x * m[..., None]).sum(1) / m.sum(1, keepdims=True); o = p / xp.sqrt((p * p).sum(1, keepdims=True))"
        ),
        c="FOR(i, 32) { float p[384] = {0}, n = 0, q = 0; FOR(t, 128) { n += m[i * 128 + t];"
        " FOR(j, 384) p[j] += x[(i * 128 + t) * 384 + j] * m[i * 128 + t]; }"
        " FOR(j, 384) { p[j] /= n; q += p[j] * p[j]; } FOR(j, 384) o[i * 384 + j] = p[j] / sqrtf(q); }",
    ),
    Workload(
        "camera-to-input",
        lambda: {"f": nv12(1080, 1920)},
        "rgb = yuvToRgb(f[:1080], f[1080:, ::2], f[1080:, 1::2]);"
        " transpose(cast(resize(rgb[:, 420:1500], [224, 224]), 'f32') / 255, 2, 0, 1)",
        [
            "rgb = cv2.resize(cv2.cvtColor(f, cv2.COLOR_YUV2RGB_NV12)[:, 420:1500], (224, 224))\n"
            "o = np.ascontiguousarray((rgb.astype(np.float32) / 255).transpose(2, 0, 1))"
        ],
        atol=0.01,
        other=[
            "rgb = cv2.cvtColorTwoPlane(f[:1080, 420:1500], f[1080:, 420:1500].reshape(540, 540, 2),"
            " cv2.COLOR_YUV2RGB_NV12)\n"
            "o = cv2.dnn.blobFromImage(rgb, 1 / 255, (224, 224))[0]"
        ],
        c="FOR(i, 224) FOR(j, 224) { float y = (i + .5f) * 1080 / 224 - .5f, x = (j + .5f) * 1080 / 224 - .5f,"
        " s[3] = {0};"
        " FOR(a, 2) FOR(b, 2) { int r = (int)y + a, k = 420 + (int)x + b;"
        " uint8_t *uv = f + (1080 + r / 2) * 1920 + (k & ~1);"
        " float w = (a ? y - (int)y : 1 - y + (int)y) * (b ? x - (int)x : 1 - x + (int)x), l = 1.164f * (f[r *"
        " 1920 + k] - 16),"
        " u = uv[0] - 128, v = uv[1] - 128, p[3] = {l + 1.596f * v, l - .392f * u - .813f * v, l + 2.017f * u};"
        " FOR(n, 3) s[n] += w * fminf(fmaxf(p[n], 0), 255); } FOR(n, 3) o[(n * 224 + i) * 224 + j] = s[n] / 255; }",
    ),
    Workload(
        "grey",
        lambda: {"p": pixels(1080, 1920, 3)},
        "cast((p[..., 0] * 77 + p[..., 1] * 150 + p[..., 2] * 29 + 128) >> 8, 'u8')",
        both=(
            "w = p.astype(xp.uint16);"
            " o = ((w[..., 0] * 77 + w[..., 1] * 150 + w[..., 2] * 29 + 128) >> 8).astype(xp.uint8)"
        ),
        other=["o = cv2.cvtColor(p, cv2.COLOR_RGB2GRAY)"],
        atol=1,
        c="FOR(i, 1080 * 1920) o[i] = (p[3 * i] * 77 + p[3 * i + 1] * 150 + p[3 * i + 2] * 29 + 128) >> 8;",
    ),
    Workload(
        "blend",
        lambda: {"a": pixels(720, 1280, 3), "b": pixels(720, 1280, 3), "m": pixels(720, 1280, 1)},
        "cast(floorDiv(a * m + b * (255 - m) + 127, 255), 'u8')",
        both=("w = m.astype(xp.uint16); o = ((a * w + b * (255 - w) + 127) // 255).astype(xp.uint8)"),
        c="FOR(i, 720 * 1280) FOR(k, 3) o[3 * i + k] = (a[3 * i + k] * m[i] + b[3 * i + k] * (255 - m[i]) +"
        " 127) / 255;",
    ),
    Workload(
        "sobel",
        lambda: {"p": pixels(1080, 1920)},
        "s = p[:-2] + 2 * p[1:-1] + p[2:]; d = p[2:] - p[:-2];"
        " cast(abs(s[:, 2:] - s[:, :-2]) + abs(d[:, :-2] + 2 * d[:, 1:-1] + d[:, 2:]), 'u8')",
        both=(
            "w = p.astype(xp.int16); s = w[:-2] + 2 * w[1:-1] + w[2:]; d = w[2:] - w[:-2]\n"
            "o = xp.minimum(abs(s[:, 2:] - s[:, :-2]) + abs(d[:, :-2] + 2 * d[:, 1:-1] + d[:, 2:]),"
            " 255).astype(xp.uint8)"
        ),
        other=[
            "x, y = cv2.spatialGradient(p); o = cv2.add(cv2.convertScaleAbs(x), cv2.convertScaleAbs(y))[1:-1, 1:-1]"
        ],
        c="FOR(i, 1078) FOR(j, 1918) { uint8_t *a = p + i * 1920 + j, *b = a + 1920, *c = b + 1920;"
        " int g = abs(a[2] + 2 * b[2] + c[2] - a[0] - 2 * b[0] - c[0]) + abs(c[0] + 2 * c[1] + c[2] - a[0] - 2"
        " * a[1] - a[2]);"
        " o[i * 1918 + j] = g > 255 ? 255 : g; }",
    ),
    Workload(
        "harris",
        lambda: {"p": floats(1080, 1920)},
        "x = p[1:-1, 2:] - p[1:-1, :-2]; y = p[2:, 1:-1] - p[:-2, 1:-1];"
        " box = m => { r = m[:-2] + m[1:-1] + m[2:]; return r[:, :-2] + r[:, 1:-1] + r[:, 2:] };"
        " a = box(x * x); b = box(y * y); c = box(x * y); a * b - c * c - 0.04 * (a + b) * (a + b)",
        both=(
            "x = p[1:-1, 2:] - p[1:-1, :-2]; y = p[2:, 1:-1] - p[:-2, 1:-1]\n"
            "def box(m): r = m[:-2] + m[1:-1] + m[2:]; return r[:, :-2] + r[:, 1:-1] + r[:, 2:]\n"
            "a = box(x * x); b = box(y * y); c = box(x * y); o = a * b - c * c - 0.04 * (a + b) * (a + b)"
        ),
        atol=1e-3,
        c="FOR(i, 1076) { float r[3][1918]; FOR(j, 1918) { float a = 0, b = 0, c = 0;"
        " FOR(k, 3) { float *q = p + (i + k + 1) * 1920 + j + 1,"
        " x = q[1] - q[-1], y = q[1920] - q[-1920]; a += x * x; b += y * y; c += x * y; } r[0][j] = a;"
        " r[1][j] = b; r[2][j] = c; }"
        " FOR(j, 1916) { float s[3]; FOR(k, 3) s[k] = r[k][j] + r[k][j + 1] + r[k][j + 2];"
        " o[i * 1916 + j] = s[0] * s[1] - s[2] * s[2] - 0.04f * (s[0] + s[1]) * (s[0] + s[1]); } }",
    ),
    Workload(
        "peaks",
        lambda: {"h": floats(17, 256, 192)},
        "w = windows(windows(pad(h, [[0, 0], [1, 1], [1, 1]], -9), 3, axis=1), 3, axis=2);"
        " h == max(max(w, axis=-1), axis=-1) && h > 0.3",
        both=(
            "p = xp.pad(h, [(0, 0), (1, 1), (1, 1)], constant_values=-9);"
            " r = xp.maximum(xp.maximum(p[:, :-2], p[:, 1:-1]), p[:, 2:])\n"
            "o = (h == xp.maximum(xp.maximum(r[..., :-2], r[..., 1:-1]), r[..., 2:])) & (h > 0.3)"
        ),
        other=["o = np.stack([(m == cv2.dilate(m, None)) & (m > 0.3) for m in h])"],
    ),
    Workload(
        "upscale-max",
        lambda: {"x": floats(21, 65, 65)},
        "max(resize(x, [512, 512], axes=[1, 2]), axis=0)",
        ["o = cv2.resize(np.ascontiguousarray(x.transpose(1, 2, 0)), (512, 512)).max(2)"],
        ["o = torch.nn.functional.interpolate(x[None], (512, 512), mode='bilinear')[0].amax(0)"],
        ["o = jax.image.resize(x, (21, 512, 512), 'linear').max(0)"],
        atol=1e-4,
        other=["o = cv2.resize(x[0], (512, 512))\nfor m in x[1:]: cv2.max(o, cv2.resize(m, (512, 512)), o)"],
    ),
    Workload(
        "point-cloud",
        lambda: {"d": ints(8000, 480, 640, dtype=np.uint16)},
        "z = cast(d, 'f32') / 1000; u = cast(arange(640), 'f32'); v = cast(arange(480), 'f32')[:, newaxis];"
        " stack((u - 319.5) * z / 525, (v - 239.5) * z / 525, z, axis=2)",
        both=(
            "z = d.astype(xp.float32) / 1000; u = xp.arange(640, dtype=xp.float32);"
            " v = xp.arange(480, dtype=xp.float32)[:, None]\n"
            "o = xp.stack([(u - 319.5) * z / 525, (v - 239.5) * z / 525, z], 2)"
        ),
        c="FOR(v, 480) FOR(u, 640) { float z = d[v * 640 + u] / 1000.f, *p = o + 3 * (v * 640 + u);"
        " p[0] = (u - 319.5f) * z / 525; p[1] = (v - 239.5f) * z / 525; p[2] = z; }",
    ),
    Workload(
        "box-overlaps",
        lambda: {"a": boxes(700), "b": boxes(900)},
        "area = r => (r[:, 2] - r[:, 0]) * (r[:, 3] - r[:, 1]);"
        " s = max(min(a[:, newaxis, 2:], b[:, 2:]) - max(a[:, newaxis, :2], b[:, :2]), 0); i = s[..., 0] * s[..., 1];"
        " i / (area(a)[:, newaxis] + area(b) - i)",
        both=(
            "area = lambda r: (r[:, 2] - r[:, 0]) * (r[:, 3] - r[:, 1])\n"
            "s = xp.maximum(xp.minimum(a[:, None, 2:], b[:, 2:]) - xp.maximum(a[:, None, :2], b[:, :2]), 0);"
            " i = s[..., 0] * s[..., 1]\n"
            "o = i / (area(a)[:, None] + area(b) - i)"
        ),
        c="FOR(i, 700) FOR(j, 900) { float *p = a + 4 * i, *q = b + 4 * j, s = fmaxf(fminf(p[2], q[2]) -"
        " fmaxf(p[0], q[0]), 0) *"
        " fmaxf(fminf(p[3], q[3]) - fmaxf(p[1], q[1]), 0);"
        " o[i * 900 + j] = s / ((p[2] - p[0]) * (p[3] - p[1]) + (q[2] - q[0]) * (q[3] - q[1]) - s); }",
    ),
    Workload(
        "nearest-centre",
        lambda: {"p": ints(256, 200_000, 3).astype(np.float32), "c": ints(256, 16, 3).astype(np.float32)},
        "argmin(sum((p[:, newaxis] - c) ** 2, axis=2), axis=1)",
        both=("o = ((p[:, None] - c) ** 2).sum(2).argmin(1)"),
        c='FOR(i, 200000) { float best = 1e30f; int at = 0; _Pragma("GCC unroll 16") FOR(j, 16) { float s = 0;'
        " FOR(k, 3) s += (p[3 * i + k] - c[3 * j + k]) * (p[3 * i + k] - c[3 * j + k]);"
        " if (s < best) best = s, at = j; } o[i] = at; }",
    ),
    Workload(
        "n-body",
        lambda: {"p": floats(1000, 3), "m": floats(1000) + 1},
        "d = p - p[:, newaxis]; r = sum(d * d, axis=2) + 0.01; sum(d * (m / (r * sqrt(r)))[..., newaxis], axis=1)",
        both=("d = p - p[:, None]; r = (d * d).sum(2) + 0.01; o = (d * (m / (r * xp.sqrt(r)))[..., None]).sum(1)"),
        atol=0.02,
        c="FOR(i, 1000) { float s[3] = {0}; FOR(j, 1000) { float d[3], r = 0.01f;"
        " FOR(k, 3) { d[k] = p[3 * j + k] - p[3 * i + k];"
        " r += d[k] * d[k]; } FOR(k, 3) s[k] += d[k] * m[j] / (r * sqrtf(r)); } FOR(k, 3) o[3 * i + k] = s[k]; }",
    ),
    Workload(
        "great-circle",
        lambda: {k: floats(500_000) for k in "abcd"},
        "h = sin((c - a) / 2) ** 2 + cos(a) * cos(c) * sin((d - b) / 2) ** 2; 2 * atan2(sqrt(h), sqrt(1 - h))",
        both=(
            "h = xp.sin((c - a) / 2) ** 2 + xp.cos(a) * xp.cos(c) * xp.sin((d - b) / 2) ** 2;"
            " o = 2 * xp.arctan2(xp.sqrt(h), xp.sqrt(1 - h))"
        ),
        c="FOR(i, 500000) { float s = sinf((c[i] - a[i]) / 2), t = sinf((d[i] - b[i]) / 2), h = s * s +"
        " cosf(a[i]) * cosf(c[i]) * t * t;"
        " o[i] = 2 * atan2f(sqrtf(h), sqrtf(1 - h)); }",
    ),
    Workload(
        "polynomial",
        lambda: {"x": floats(100_000)},
        "t = x * x; (x * (1 + t * (0.33 + t * (0.2 + t * 0.14))) - t) / (1 + t * (0.5 + t * 0.25)) + (x > 0 ? t : -x)",
        both=(
            "t = x * x; o = (x * (1 + t * (0.33 + t * (0.2 + t * 0.14))) - t) / (1 + t * (0.5 + t * 0.25)) +"
            " xp.where(x > 0, t, -x)"
        ),
        c="FOR(i, 100000) { float v = x[i], t = v * v; o[i] = (v * (1 + t * (0.33f + t * (0.2f + t * 0.14f))) - t) /"
        " (1 + t * (0.5f + t * 0.25f)) + (v > 0 ? t : -v); }",
    ),
    Workload(
        "masked-statistics",
        lambda: {"d": floats(1080, 1920) * 5},
        "ok = d > 0.2 && d < 4; v = booleanMask(d, ok); booleanMaskUpdate((d - mean(v)) / std(v), !ok, 0)",
        ["ok = (d > 0.2) & (d < 4); v = d[ok]; o = (d - v.mean()) / v.std(); o[~ok] = 0"],
        jax=["ok = (d > 0.2) & (d < 4); o = jnp.where(ok, (d - d.mean(where=ok)) / d.std(where=ok), 0)"],
        atol=1e-3,
        c="double s = 0, q = 0; int n = 0; FOR(i, 1080 * 1920) { int ok = (d[i] > 0.2f) & (d[i] < 4);"
        " float v = ok ? d[i] : 0; s += v; q += v * v; n += ok; }"
        " float m = s / n, sd = sqrt(q / n - s / n * (s / n));"
        " FOR(i, 1080 * 1920) o[i] = (d[i] > 0.2f) & (d[i] < 4) ? (d[i] - m) / sd : 0;",
    ),
    Workload(
        "equalise",
        lambda: {"p": pixels(1080, 1920)},
        "t = cumsum(bincount(view(p, [-1]))); cast(round((t - t[0]) * 255 / (size(p) - t[0])), 'u8')[p]",
        ["t = np.bincount(p.ravel()).cumsum(); o = np.round((t - t[0]) * 255 / (p.size - t[0])).astype(np.uint8)[p]"],
        other=["o = cv2.equalizeHist(p)"],
        atol=1,
    ),
    Workload(
        "moving-average",
        lambda: {"x": floats(500_000), "w": floats(31)},
        "sum(windows(x, 31) * w, axis=1)",
        ["o = np.correlate(x, w)"],
        ["o = torch.nn.functional.conv1d(x[None], w[None, None])[0]"],
        atol=1e-4,
        c='FOR(i, 500000 - 30) { float s = 0; _Pragma("GCC unroll 31") FOR(k, 31) s += x[i + k] * w[k]; o[i] = s; }',
    ),
    Workload(
        "smoothing",
        lambda: {"x": floats(500_000)},
        "scanAxis(x, (s, v) => s * 0.9 + v * 0.1)",
        ["o = scipy.signal.lfilter([0.1], [1, -0.9], x, zi=x[:1] * 0.9)[0].astype(np.float32)"],
        c="float s = o[0] = x[0]; for (int i = 1; i < 500000; i++) o[i] = s = s * 0.9f + x[i] * 0.1f;",
    ),
    Workload(
        "kalman",
        lambda: {
            "z": floats(300, 4),
            "f": np.eye(8, dtype=np.float32) + np.eye(8, k=4, dtype=np.float32),
            "e": np.eye(8, dtype=np.float32),
        },
        "step = (s, z) => { x = matmul(f, s.x); p = matmul(matmul(f, s.p), T(f)) + e * 0.1;"
        " k = matmul(p[:, :4], invertMatrix(p[:4, :4] + e[:4, :4]));"
        " return {x: x + matmul(k, z - x[:4]), p: p - matmul(k, p[:4])} };"
        " reduceDeep(z, step, 1, {x: e[0], p: e}).x",
        [
            "x, p = e[0], e\nfor v in z:\n x = f @ x; p = f @ p @ f.T + e * 0.1;"
            " k = p[:, :4] @ np.linalg.inv(p[:4, :4] + e[:4, :4])\n"
            " x = x + k @ (v - x[:4]); p = p - k @ p[:4]\no = x"
        ],
        jax=[
            "def step(s, v):\n x = f @ s[0]; p = f @ s[1] @ f.T + e * 0.1;"
            " k = p[:, :4] @ jnp.linalg.inv(p[:4, :4] + e[:4, :4])\n"
            " return (x + k @ (v - x[:4]), p - k @ p[:4]), None\no = jax.lax.scan(step, (e[0], e), z)[0][0]"
        ],
        atol=1e-3,
    ),
]
