"""Single operations."""

import numpy as np
from workload import Inputs, Workload, floats, ints, rng

M = 1 << 20


def masked(n: int, density: float = 0.5) -> Inputs:
    m = rng.random(n) < density
    return {"x": floats(n), "m": m, "u": floats(int(m.sum()))}


def frame(height: int, width: int) -> Inputs:
    return {
        "img": ints(256, height, width, 3, dtype=np.uint8),
        "mu": np.array([123.675, 116.28, 103.53], np.float32),
        "sd": np.array([58.395, 57.12, 57.375], np.float32),
    }


def lookups(keys: int, queries: int) -> Inputs:
    """Half of the queries are among the keys."""
    k = ints(1 << 30, keys)
    return {"k": k, "q": np.where(rng.random(queries) < 0.5, rng.choice(k, queries), ints(1 << 30, queries))}


def text(n: int, length: int) -> Inputs:
    t = ints(256, n, dtype=np.uint8)
    return {"t": t, "p": t[1000 : 1000 + length].copy()}


FIND = "n = len(t) - len(p) + 1; o = t[:n] == p[0]\nfor i in range(1, len(p)): o &= t[i:n + i] == p[i]\n"
LIFE = (
    "r = g + {0}.roll(g, 1, 0) + {0}.roll(g, -1, 0); n = r + {0}.roll(r, 1, 1) + {0}.roll(r, -1, 1)\n"
    "o = (n == 3) | ((n == 4) & (g == 1))"
)

WORKLOADS = [
    Workload(
        "mask-update",
        lambda: masked(4 * M),
        "booleanMaskUpdate(x, m, u)",
        ["o = x.copy(); o[m] = u", "o = x.copy(); o[np.flatnonzero(m)] = u"],
        ["o = x.masked_scatter(m, u)"],
    ),
    Workload(
        "mask-fill",
        lambda: masked(4 * M),
        "booleanMaskUpdate(x, m, 7)",
        ["o = np.where(m, np.float32(7), x)", "o = x.copy(); o[np.flatnonzero(m)] = 7"],
        ["o = x.masked_fill(m, 7)"],
        ["o = jnp.where(m, 7.0, x)"],
    ),
    Workload(
        "mask-select",
        lambda: masked(4 * M),
        "booleanMask(x, m)",
        ["o = x[m]", "o = np.compress(m, x)"],
        ["o = x[m]"],
    ),
    Workload(
        "cast",
        lambda: {"x": floats(4 * M) * 175 + 125},
        "cast(x, 'u8')",
        ["o = np.clip(x, 0, 255).astype(np.uint8)"],
        ["o = x.clamp(0, 255).to(torch.uint8)"],
        ["o = jnp.clip(x, 0, 255).astype(jnp.uint8)"],
    ),
    Workload(
        "preprocess",
        lambda: frame(1080, 1920),
        "transpose((cast(img, 'f32') - mu) / sd, 2, 0, 1)",
        [
            "o = np.ascontiguousarray(((img.astype(np.float32) - mu) / sd).transpose(2, 0, 1))",
            "o = img.transpose(2, 0, 1).astype(np.float32, order='C'); o -= mu[:, None, None]; o /= sd[:, None, None]",
        ],
        [],
        [
            "o = ((img.astype(jnp.float32) - mu) / sd).transpose(2, 0, 1)",
            "o = (img.transpose(2, 0, 1).astype(jnp.float32) - mu[:, None, None]) / sd[:, None, None]",
        ],
    ),
    Workload(
        "fused",
        lambda: {k: floats(4 * M) for k in "abc"},
        "map((x, y, z) => max(x * y + z, 0) * 0.5, a, b, c)",
        ["o = np.maximum(a * b + c, 0) * 0.5"],
        ["o = torch.addcmul(c, a, b).relu_().mul_(0.5)"],
        ["o = jnp.maximum(a * b + c, 0) * 0.5"],
    ),
    Workload(
        "sum",
        lambda: {"x": floats(4 * M)},
        "reduceAll(x, (a, v) => a + v)",
        ["o = x.sum()", "o = np.einsum('i->', x)"],
        ["o = x.sum()"],
        ["o = x.sum()"],
        atol=0.2,
    ),
    Workload(
        "sum-columns",
        lambda: {"x": floats(2048, 2048)},
        "reduceAxis(x, add, 0)",
        ["o = x.sum(0)", "o = np.ones(len(x), np.float32) @ x"],
        ["o = x.sum(0)"],
        ["o = x.sum(0)"],
        atol=1e-3,
    ),
    Workload(
        "sum-short-rows",
        lambda: {"x": floats(M, 4)},
        "reduceAxis(x, add, 1)",
        ["o = x.sum(1)", "o = x @ np.ones(4, np.float32)"],
        ["o = x @ torch.ones(4)"],
        ["o = x[:, 0] + x[:, 1] + x[:, 2] + x[:, 3]"],
    ),
    Workload(
        "argmax",
        lambda: {"x": floats(80, 8400)},
        "argmax(x, axis=0)",
        ["o = x.argmax(0)"],
        ["o = x.max(0).indices"],
        ["o = x.argmax(0)"],
    ),
    Workload(
        "scan",
        lambda: {"x": floats(4 * M)},
        "scanAxis(x, (a, v) => a + v, 0)",
        ["o = np.cumsum(x)"],
        ["o = x.cumsum(0)"],
        atol=0.2,
    ),
    Workload(
        "transpose",
        lambda: {"x": floats(2048, 2048)},
        "T(x)",
        ["o = np.ascontiguousarray(x.T)"],
        ["o = x.T.contiguous()"],
        ["o = x.T"],
        other=["o = cv2.transpose(x)"],
    ),
    Workload(
        "rotate-rows",
        lambda: {"x": floats(2048, 2048), "r": ints(2048, 2048)},
        "rotateAxis(x, r, 1)",
        [
            "o = np.take_along_axis(x, (np.arange(2048) + r[:, None]) % 2048, 1)",
            "o = np.empty_like(x)\n"
            "for i, k in enumerate(r.tolist()): o[i, :2048 - k] = x[i, k:]; o[i, 2048 - k:] = x[i, :k]",
        ],
        [],
        ["o = jax.vmap(jnp.roll)(x, -r)"],
    ),
    Workload(
        "matmul",
        lambda: {k: floats(1024, 1024) for k in "ab"},
        "inner(a, b, (s, v) => s + v, (x, y) => x * y)",
        ["o = a @ b"],
        ["o = a @ b"],
        ["o = a @ b"],
        atol=1e-3,
    ),
    Workload(
        "min-plus",
        lambda: {k: floats(512, 512) for k in "ab"},
        "inner(a, b, min, add)",
        ["o = np.stack([(p[:, None] + b).min(0) for p in a])"],
        ["o = torch.stack([(p[:, None] + b).amin(0) for p in a])"],
        ["o = (a[:, :, None] + b).min(1)"],
    ),
    Workload(
        "matmul-i32",
        lambda: {k: ints(100, 512, 512) for k in "ab"},
        "inner(a, b, add, mul)",
        ["o = a @ b", "o = (a.astype(float) @ b.astype(float)).astype(np.int32)"],
        ["o = a @ b"],
        ["o = a @ b"],
    ),
    Workload(
        "l1-distance",
        lambda: {"a": floats(1024, 128), "b": floats(128, 1024)},
        "inner(a, b, add, (x, y) => abs(x - y))",
        ["o = np.stack([np.abs(p[:, None] - b).sum(0) for p in a])"],
        ["o = torch.cdist(a, b.T, p=1)"],
        ["o = jnp.abs(a[:, :, None] - b).sum(1)"],
        atol=1e-3,
        other=["o = scipy.spatial.distance.cdist(a, b.T, 'cityblock')"],
    ),
    Workload(
        "sort-index",
        lambda: {"x": floats(M)},
        "sortIndex(x)",
        [
            "o = np.argsort(x, kind='stable')",
            "k = x.view(np.int32); k = k ^ ((k >> 31) & 0x7fffffff)\n"
            "o = (k.astype(np.int64) << 32) | np.arange(len(x)); o.sort(); o &= 0xffffffff",
        ],
        ["o = x.argsort(stable=True)"],
    ),
    Workload(
        "member",
        lambda: lookups(100_000, 4 * M),
        "member(q, k)",
        ["o = np.isin(q, k)", "o = np.isin(q, k, kind='table')"],
        [],
        ["s = jnp.sort(k); o = s[jnp.searchsorted(s, q)] == q"],
        other=["o = pd.Series(q, copy=False).isin(k).to_numpy()"],
    ),
    Workload(
        "index-of",
        lambda: lookups(100_000, 4 * M),
        "indexOfArray(k, q)",
        [
            "p = np.argsort(k, kind='stable'); s = k[p]; j = np.minimum(np.searchsorted(s, q), len(s) - 1)\n"
            "o = np.where(s[j] == q, p[j], -1)"
        ],
        other=["u, p = np.unique(k, return_index=True); o = np.append(p, -1)[pd.Index(u).get_indexer(q)]"],
    ),
    Workload(
        "gather",
        lambda: {"t": floats(65536), "i": ints(65536, 4 * M)},
        "atArray(t, i)",
        ["o = t[i]", "o = t.take(i)"],
        ["o = t.index_select(0, i)"],
        ["o = t[i]"],
    ),
    Workload(
        "replicate",
        lambda: {"x": ints(1 << 30, M), "c": ints(4, M)},
        "replicateAxis(x, c, 0)",
        ["o = np.repeat(x, c)"],
        ["o = x.repeat_interleave(c)"],
    ),
    Workload(
        "find",
        lambda: text(16 * M, 5),
        "findArray(t, p)",
        [FIND + "o = np.pad(o, (0, len(p) - 1))"],
        [],
        [FIND + "o = jnp.pad(o, (0, len(p) - 1))"],
    ),
    Workload(
        "softmax",
        lambda: {"x": floats(1024, 1000)},
        "softmax(x)",
        ["e = np.exp(x - x.max(1, keepdims=True)); o = e / e.sum(1, keepdims=True)"],
        ["o = x.softmax(1)"],
        ["o = jax.nn.softmax(x, 1)"],
    ),
    Workload(
        "life",
        lambda: {"g": ints(2, 2048, 2048)},
        "r = g + rotateAxis(g, 1, 0) + rotateAxis(g, -1, 0); n = r + rotateAxis(r, 1, 1) + rotateAxis(r, -1, 1);"
        " n == 3 || n == 4 && g == 1",
        [LIFE.format("np")],
        [LIFE.format("torch")],
        [LIFE.format("jnp")],
    ),
    Workload(
        "nearest-k",
        lambda: {"e": floats(50_000, 384), "q": floats(384)},
        "topK(inner(e, q, add, mul), 10).indices",
        ["o = np.argsort(-(e @ q))[:10]", "s = -(e @ q); i = np.argpartition(s, 10)[:10]; o = i[np.argsort(s[i])]"],
        ["o = (e @ q).topk(10).indices"],
        ["o = jax.lax.top_k(e @ q, 10)[1]"],
    ),
]
