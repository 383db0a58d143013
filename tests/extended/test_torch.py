"""Exchanging tensors with PyTorch, its functions beside Ravel's, and the DLPack structs against its header."""

import gc
import subprocess
import sys
from pathlib import Path

import pytest
import ravel
import torch
from torch.nn import functional

ROOT = Path(__file__).parents[2]
DTYPES = {
    "bool": torch.bool,
    **{f"i{bits}": getattr(torch, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(torch, f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": getattr(torch, f"float{bits}") for bits in (16, 32, 64)},
    "bf16": torch.bfloat16,
}
VIEWS = [lambda t: t, lambda t: t.T, lambda t: t[1:, ::2], lambda t: t[:1].expand(5, 4), lambda t: t[2, 1]]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_tensors_go_both_ways_with_no_copy(dtype, view):
    tensor = view(torch.arange(12).reshape(3, 4).to(DTYPES[dtype]))
    array = ravel.asarray(tensor)
    assert (array.dtype, array.shape, array.tolist()) == (dtype, tensor.shape, tensor.tolist())
    back = torch.from_dlpack(array)
    assert (back.dtype, back.data_ptr(), back.tolist()) == (tensor.dtype, tensor.data_ptr(), tensor.tolist())


@pytest.mark.parametrize("dtype", ["i64", "bf16"])
def test_a_reversed_view_is_copied(dtype):
    assert torch.from_dlpack(ravel.cast([1, 2, 3], dtype)[::-1]).tolist() == [3, 2, 1]


def test_bf16_rounds_as_in_pytorch():
    x = torch.randn(10_000, generator=torch.Generator().manual_seed(0))
    assert torch.equal(torch.from_dlpack(ravel.cast(x, "bf16")), x.bfloat16())
    assert torch.equal(torch.from_dlpack(ravel.mul(x.bfloat16(), 3)), x.bfloat16().float() * 3)


SAME_JOBS = {
    "softmax(x, 1)": lambda x: x.softmax(1),
    "topK(x, 5, 2).indices": lambda x: x.topk(5, 2).indices,
    "resize(x, [50, 11], [2, 3])": lambda x: functional.interpolate(x, (50, 11), mode="bilinear"),
    "resize(x, [50, 11], [2, 3], align='corners')": lambda x: functional.interpolate(
        x, (50, 11), mode="bilinear", align_corners=True
    ),
    "resize(x, [51, 11], [2, 3], 'nearest')": lambda x: functional.interpolate(x, (51, 11), mode="nearest-exact"),
    "dequantize(quantize(x, 1 / 64, 3, 'i8'), 1 / 64, 3)": lambda x: torch.fake_quantize_per_tensor_affine(
        x, 1 / 64, 3, -128, 127
    ),
    "s = [1, 2, 4] / 64; dequantize(quantize(x, s, [1, 2, 3], 'u8', 1), s, [1, 2, 3], 1)": lambda x: (
        torch.fake_quantize_per_channel_affine(
            x, torch.tensor([1, 2, 4]) / 64, torch.tensor([1, 2, 3]).int(), 1, 0, 255
        )
    ),
    "pad(x, [[0, 0], [0, 0], [3, 4], [1, 2]], mode='reflect')": lambda x: functional.pad(x, (1, 2, 3, 4), "reflect"),
    "windows(x, 4, 3, 2)": lambda x: x.unfold(2, 4, 3),
    "gatherAlong(x, argsort(x, 1), 1)": lambda x: x.sort(1).values,
    "nonzero(x > 2)": lambda x: (x > 2).nonzero(),
    "quantile(x, 0.3, 3)": lambda x: x.quantile(0.3, 3),
    "matmul(x, T(x[0, 0]))": lambda x: x @ x[0, 0].T,
}


@pytest.mark.parametrize("program", SAME_JOBS)
def test_the_functions_around_a_model_agree(program):
    x = torch.randn(2, 3, 19, 23, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(torch.from_dlpack(ravel.eval(program, x=x)), SAME_JOBS[program](x))


def test_memory_outlives_the_library_that_made_it():
    view = ravel.eval("x[::100000]", x=torch.arange(300_000))
    tensor = torch.from_dlpack(ravel.arange(300_000))
    gc.collect()
    torch.zeros(300_000, dtype=torch.int64), ravel.zeros([300_000], "i64")
    assert view.tolist() == tensor[::100_000].tolist() == [0, 100_000, 200_000]


def test_an_update_leaves_the_tensor_as_it_was():
    tensor = torch.arange(10_000)
    assert torch.equal(torch.from_dlpack(ravel.boolean_mask_update(tensor, tensor > 5, 0)), tensor * (tensor <= 5))
    assert torch.equal(tensor, torch.arange(10_000))


def test_pytorch_cannot_write_a_functions_constants():
    function = ravel.compile("w = arange(3); () => w")
    torch.from_dlpack(function()).zero_()
    assert function().tolist() == [0, 1, 2]


def test_a_lazily_negated_tensor_is_read_by_its_values():
    tensor = torch.tensor([1 + 2j, 3 - 4j]).conj().imag
    assert tensor.is_neg()
    assert ravel.asarray(tensor).tolist() == tensor.tolist() == [-2, 4]


def test_flushing_to_zero_is_pytorchs_own_affair():
    tiny = torch.full([1_000_000], 2.0**-140)
    torch.set_flush_denormal(True)
    try:
        doubled, flushed = ravel.mul(tiny, 2).tolist(), tiny[:1] * 2
    finally:
        torch.set_flush_denormal(False)
    assert (set(doubled), flushed.item()) == ({2.0**-139}, 0)


def test_pytorch_writes_a_buffer():
    buffer = ravel.Buffer("bf16", [2])
    torch.from_dlpack(buffer).fill_(1.5)
    assert buffer.get_floats() == [1.5, 1.5]


def test_what_ravel_cannot_take_is_refused():
    with pytest.raises(TypeError, match="no dtype"):
        ravel.asarray(torch.zeros(2, dtype=torch.complex32))
    with pytest.raises(BufferError, match="detach"):
        ravel.asarray(torch.zeros(2, requires_grad=True))


def test_the_structs_have_the_layout_of_dlpacks_header():
    folders = [Path(torch.__file__).parent / "include", Path(sys.prefix) / "include", ROOT / "include", ROOT / "src"]
    flags = [f"-I{folder}" for folder in folders]
    subprocess.run(["cc", "-std=c11", "-fsyntax-only", *flags, ROOT / "tests/extended/dlpack_layout.c"], check=True)
