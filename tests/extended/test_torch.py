"""Exchanging tensors with PyTorch, and Ravel's DLPack structs against the header that PyTorch ships."""

import gc
import subprocess
import sys
from pathlib import Path

import pytest
import ravel
import torch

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


def test_pytorch_writes_a_buffer():
    buffer = ravel.Buffer("bf16", [2])
    torch.from_dlpack(buffer).fill_(1.5)
    assert buffer.get_floats() == [1.5, 1.5]


def test_what_ravel_cannot_take_is_refused():
    with pytest.raises(TypeError, match="no dtype"):
        ravel.asarray(torch.zeros(2, dtype=torch.complex64))
    with pytest.raises(BufferError, match="detach"):
        ravel.asarray(torch.zeros(2, requires_grad=True))


def test_the_structs_have_the_layout_of_dlpacks_header():
    folders = [Path(torch.__file__).parent / "include", Path(sys.prefix) / "include", ROOT / "include", ROOT / "src"]
    flags = [f"-I{folder}" for folder in folders]
    subprocess.run(["cc", "-std=c11", "-fsyntax-only", *flags, ROOT / "tests/extended/dlpack_layout.c"], check=True)
