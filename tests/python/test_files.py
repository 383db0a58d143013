"""Array, archive, JSON and image files, in both directions against each format's own library."""

import io
import json
import math
import resource
import struct
import zipfile
import zlib

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from command import assert_fails, loaded, value
from PIL import Image, ImageOps

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
rng = np.random.default_rng(5)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sample(dtype, shape=(3, 4, 2)):
    if np.dtype(dtype).kind in "fb":
        return np.asarray(rng.integers(-1, 2, shape) * rng.normal(size=shape)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def write(path, data):
    with open(path, "wb") as file:
        file.write(data)
    return path


def read(path):
    with open(path, "rb") as file:
        return file.read()


def through_ravel(path, program="x", *options):
    value(program, f"x={path}", "-o", "out.npy", *options)
    return np.load("out.npy")


def assert_same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


def npy(header, data=b"", version=1):
    return b"\x93NUMPY" + bytes([version, 0]) + struct.pack("<H" if version == 1 else "<I", len(header)) + header + data


def tensors(header, data=b""):
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(begin, end, shape, dtype="U8"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_in_any_byte_and_axis_order(dtype):
    x = sample(dtype)
    for stored in x, np.asfortranarray(x), x.astype(x.dtype.newbyteorder()), x.T.astype(x.dtype.newbyteorder()).T:
        np.save("x.npy", stored)
        assert_same(through_ravel("x.npy"), x)


@pytest.mark.parametrize("shape", [(), (0, 3), (1,), (0, 10**12), (1,) * 32, (300, 1000)])
def test_npy_is_written_as_numpy_reads_it(shape):
    np.save("X.NPY.npy", x := sample("f4", shape))
    assert_same(through_ravel("X.NPY.npy"), x)
    assert (len(read("out.npy")) - x.nbytes) % 64 == 0


@pytest.mark.parametrize(
    "header, version",
    [
        (b'{"shape":(2,),"fortran_order":False,"descr":"=i2"}', 1),
        (b"{u'descr': '<i2', 'fortran_order': True, 'shape': (2L, ), }  \n", 2),
        (b"{'descr': 'i2', 'fortran_order': False, 'shape': (2,)}" + b" " * 70000, 3),
    ],
    ids=["tight", "python 2", "long"],
)
def test_npy_headers(header, version):
    assert loaded(write("X.NPY", npy(header, b"\1\0\2\1", version))) == [1, 258]


def test_any_nonzero_byte_is_true():
    write("x.npy", npy(b"{'descr': '|b1', 'fortran_order': False, 'shape': (3,)}", b"\xff\0\2"))
    assert value("[sum(x), sum(x == true)]", "x=x.npy") == [2, 2]
    assert through_ravel("x.npy").tobytes() == b"\1\0\1"


def test_npy_strings():
    x = np.array([["a", "", "é😀"], ["long one", "€", "b"]])
    for stored in x, np.asfortranarray(x), x.astype(">U9"), np.char.encode(x, "utf-8"):
        np.save("x.npy", stored)
        assert loaded("x.npy") == x.tolist()
    assert_same(through_ravel("x.npy"), x)


@pytest.mark.parametrize(
    "dtype, name",
    [
        ("O", "object"),
        ("G", "long double complex"),
        ("M8[s]", "datetime"),
        ("i4,f4", "structured"),
        ("g", "long double"),
    ],
)
def test_npy_dtypes_refused_by_name(dtype, name):
    np.save("x.npy", np.zeros(2, dtype))
    assert_fails(["x", "x=x.npy"], "x.npy", name)


@pytest.mark.parametrize(
    "shape, cause",
    [("(5,)", "truncated"), ("(3,)", "too long"), ("(-4,)", "size"), (f"({2**62}, 8)", "overflow"), ((1,) * 33, "32")],
)
def test_npy_that_contradicts_itself(shape, cause):
    write("x.npy", npy(f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}".encode(), b"1234"))
    assert_fails(["x", "x=x.npy"], "x.npy", cause)


@pytest.mark.parametrize(
    "program, path, advice",
    [
        ("[1, [2]]", "x.npy", ".json"),
        ("cast([1], 'bf16')", "x.npy", ".safetensors"),
        ("{a: [[1]], b: 2}", "x.npy", ".npz"),
        ("{a: ['s']}", "x.safetensors", ".npz"),
        ("{a: {b: 1}}", "x.npz", ".json"),
        ("zeros([2, 2, 2])", "x.csv", ".npy"),
        ("{a: [1], b: [1, 2]}", "x.csv", ".npz"),
        ("[[256]]", "x.png", "cast"),
        ("zeros([2, 2, 3])", "x.png", "cast"),
        ("[1, 2]", "x.png", "cast"),
        ("zeros([2, 2, 4], 'u8')", "x.jpg", ".png"),
        ("'text'", "x.bin", ".json"),
        ("1", "x.xls", ".npy"),
    ],
)
def test_a_value_that_does_not_fit_leaves_the_old_file(program, path, advice, tmp_path):
    write(path, b"old")
    assert_fails([program, "-o", path], path, advice)
    assert read(path) == b"old" and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(save):
    members = {f"é/{dtype}": sample(dtype) for dtype in DTYPES}
    members |= {"text": np.array(["a", "bc"]), "large": sample("f8", (400, 500)).T, "none": np.zeros((0, 2))}
    save("x.npz", **members)
    value("convert", "x.npz", "x.npz")
    with np.load("x.npz") as back:
        assert list(back) == list(members)
        for name, member in members.items():
            assert_same(back[name], member)


def test_empty_and_bare_archives():
    for path, load in ("x.npz", np.load), ("x.safetensors", safetensors.numpy.load_file):
        value("{}", "-o", path)
        assert loaded(path) == {} and not list(load(path))
        value("[1, 2]", "-o", path)
        assert load(path)["arr_0"].tolist() == [1, 2]


@pytest.mark.parametrize("name, shape", [("arr_0", (3,)), ("weights", (2, 3))])
def test_an_archive_of_one_array_converts_to_that_array(name, shape):
    np.savez("x.npz", **{name: (x := sample("u1", shape))})
    for path in "x.npy", "x.csv":
        value("convert", "x.npz", path)
        assert loaded(path) == x.tolist()


def test_a_bad_member_fails_only_when_used():
    np.savez("x.npz", good=[1, 2], bad=np.array([None]))
    write("x.safetensors", tensors({"good": entry(0, 2, [2]), "bad": entry(2, 3, [1], "F8_E8M0")}, b"\1\2\3"))
    for path, cause in ("x.npz", "object"), ("x.safetensors", "F8_E8M0"):
        assert value("x.good", f"x={path}") == [1, 2]
        assert "min_ms" in value("x.good", f"x={path}", "--time", 1)
        assert_fails(["x.bad", f"x={path}"], path, "bad", cause)


def test_npz_checksum():
    np.savez("x.npz", a=np.full(100, 7, "u1"))
    write("x.npz", read("x.npz").replace(b"\7\7\7", b"\7\6\7", 1))
    assert_fails(["x.a", "x=x.npz"], "x.npz", "CRC")


def test_npz_that_inflates_past_the_memory():
    size = 3 << 30
    header = npy(f"{{'descr': '|u1', 'fortran_order': False, 'shape': ({size},)}}".encode())
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", header + bytes(1 << 20))
        archive.infolist()[0].file_size = len(header) + size

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

    assert_fails(["x.a", "x=x.npz"], "x.npz", "memory", preexec_fn=cap)


def test_safetensors():
    members = {dtype: sample(dtype, (3,)) for dtype in DTYPES}
    members |= {"scalar": np.array(2.5), "none": np.zeros((0, 3), "f4"), 'b"f': np.array([1.5], ml_dtypes.bfloat16)}
    safetensors.numpy.save_file(members, "x.safetensors", metadata={"by": "test"})
    assert value("dtype(x['b\"f'])", "x=x.safetensors") == "bf16"
    value("convert", "x.safetensors", "y.safetensors")
    back = safetensors.numpy.load_file("y.safetensors")
    assert back.keys() == members.keys() and read("y.safetensors")[0] % 8 == 0
    for name, member in members.items():
        assert_same(back[name], member)


def test_safetensors_unaligned_and_out_of_order():
    write("x.safetensors", tensors({"b": entry(1, 9, [2], "F32"), "a": entry(0, 1, [])}, struct.pack("<B2f", 7, 1, 2)))
    assert value("x.b + x.a", "x=x.safetensors") == [8, 9]


@pytest.mark.parametrize("repeats", [1, 40000], ids=["read", "mapped"])
def test_safetensors_of_mixed_widths_with_no_padding(repeats):
    members = {dtype: sample(dtype, (3 * repeats + 2,)) for dtype in ("u1", "f8", "i2", "f4", "i1", "u8")}
    header, data = {}, b""
    for name, member in members.items():
        dtype = f"{name[0].upper()}{8 * member.itemsize}"
        header[name] = entry(len(data), len(data := data + member.tobytes()), member.shape, dtype)
    value("convert", write("x.safetensors", tensors(header, data)), "y.npz")
    with np.load("y.npz") as back:
        for name, member in members.items():
            assert_same(back[name], member)


@pytest.mark.parametrize("name, dtype", [("F8_E4M3", ml_dtypes.float8_e4m3fn), ("F8_E5M2", ml_dtypes.float8_e5m2)])
def test_every_8_bit_float(name, dtype):
    codes = np.arange(256, dtype="u1").reshape(16, 16)
    header = {"w": entry(0, 256, [16, 16], name), "none": entry(256, 256, [0, 2], name)}
    got = through_ravel(write("x.safetensors", tensors(header, codes.tobytes())), "x.w")
    want = codes.view(dtype).astype("f4")
    assert_same(got, want)
    assert_same(np.signbit(got), np.signbit(want))
    assert_same(through_ravel("x.safetensors", "x.none"), np.zeros((0, 2), "f4"))


def test_a_member_of_too_high_a_rank_fails_alone():
    write("x.safetensors", tensors({"deep": entry(0, 1, [1] * 33), "good": entry(1, 2, [1] * 32)}, b"\1\2"))
    assert value("sum(x.good)", "x=x.safetensors") == 2
    assert_fails(["x.deep", "x=x.safetensors"], "deep", "rank 33")


@pytest.mark.parametrize("metadata", [{"format": "pt", "é": 'a "b"\n'}, {}, None])
def test_convert_keeps_the_metadata(metadata):
    write("x.safetensors", tensors({"__metadata__": metadata, "w": entry(0, 2, [2])}, b"\1\2"))
    for path in "y.safetensors", "y.npz":
        value("convert", "x.safetensors", path)
        assert loaded(path) == {"w": [1, 2]}
    with safetensors.safe_open("y.safetensors", "np") as back:
        assert back.metadata() == metadata
    assert_fails(["{__metadata__: {a: 1}}", "-o", "y.safetensors"], "__metadata__", "strings")


@pytest.mark.parametrize(
    "data, cause",
    [
        (tensors({"a": entry(1, 2, [1])}, b"12"), "hole"),
        (tensors({"a": entry(0, 2, [2]), "b": entry(1, 2, [1])}, b"12"), "overlap"),
        (tensors({"a": entry(0, 1, [1])}, b"12"), "trailing"),
        (tensors({"a": entry(0, 3, [3])}, b"12"), "truncated"),
        (tensors({"a": entry(0, 2, [3])}, b"12"), "shape"),
        (tensors({"a": entry(0, 2, [2.0])}, b"12"), "shape"),
        (tensors({"a": entry(0, 0, [2**62, 4])}), "overflow"),
        (tensors({"a": {"dtype": "U8"}}), "shape"),
        (tensors([]), "object"),
        (struct.pack("<Q", 10**8 + 1) + b"{}", "100000000"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_invalid_safetensors(data, cause):
    assert_fails(["1", f"x={write('x.safetensors', data)}"], "x.safetensors", cause)


def test_json_text_is_pythons():
    floats = rng.integers(0, 2**64, 20000, "u8").view("f8").tolist() + [2.0**n for n in range(-1074, 1024)]
    document = {"f": floats, "u": [2**64 - 1, 0], "i": [-(2**63)], "s": ['é😀\0\n"\\', None, True], "r": [1, [2.5], {}]}
    write("x.json", json.dumps(document, indent=1).encode())
    value("convert", "x.json", "y.json")
    assert read("y.json").decode() == json.dumps(document, ensure_ascii=False) + "\n"


def test_narrow_floats_print_whole_or_as_numpy_does():
    for x in np.arange(2**16, dtype="u2").view("f2"), rng.integers(0, 2**32, 30000, "u4").view("f4"):
        np.save("x.npy", x)
        shortest = np.array([float(np.format_float_scientific(number)) for number in x])
        with np.errstate(invalid="ignore"):
            exact = x.astype("f8")
            whole = (abs(exact) < 1e16) & (exact == np.trunc(exact))
        np.testing.assert_array_equal(loaded("x.npy"), np.where(whole, exact, shortest))


def test_large_json():
    x = rng.normal(size=(2000, 100))
    x[:3] = 1
    write("x.json", json.dumps({"x": [[1] * 100] * 3 + x[3:].tolist(), "after": [math.inf, 1]}).encode())
    assert_same(through_ravel("x.json", "x.x"), x)
    assert value("x.after", "x=x.json") == [math.inf, 1]


def test_json_is_data():
    assert_fails(["x", f"x={write('x.json', b'[1, 2 + 3]')}"], "x.json", "line 1, column 7")


def pictures():
    colour = Image.fromarray(sample("u1", (9, 13, 4)))
    for mode in "1", "L", "LA", "RGB", "RGBA":
        yield mode, colour.convert(mode), {}, mode
    yield "16 bits", Image.fromarray(sample("u2", (9, 13))), {}, "I;16"
    yield "palette", colour.convert("RGB").quantize(4), {"bits": 2}, "RGB"
    yield "clear palette", colour.convert("RGB").quantize(9), {"transparency": 1}, "RGBA"
    yield "clear grey", colour.convert("L"), {"transparency": 1}, "L"


@pytest.mark.parametrize("image, options, mode", [pytest.param(*rest, id=name) for name, *rest in pictures()])
def test_png(image, options, mode):
    image.save("x.png", **options)
    want = np.array(Image.open("x.png").convert(mode))
    assert_same(through_ravel("x.png"), want)
    value("convert", "out.npy", "y.png")
    assert_same(np.array(Image.open("y.png")), want * np.uint8(255) if mode == "1" else want)


def png(width, height, depth, colour, rows, interlaced=0):
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, depth, colour, 0, 0, interlaced), b"gAMA\0\0\x40\0"]
    chunks += [b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return write("x.png", b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def test_png_forms_that_pillow_does_not_write():
    assert loaded(png(1, 1, 16, 2, b"\0" + struct.pack(">3H", 1, 258, 65535))) == [[[1, 258, 65535]]]
    for form in (4, 1, 2, 0, b"\0\x1b"), (2, 2, 8, 0, b"\0\1\0\2\0\3\4", 1):
        assert loaded(png(*form)) == np.array(Image.open("x.png")).tolist()
    assert_fails(["x", f"x={png(2**30, 2**30, 8, 0, b'')}"], "x.png", "truncated")


def test_heat_map_grows_lighter():
    value("[concat(arange(20) / 7, NaN)]", "-o", "x.png")
    image = Image.open("x.png")
    assert image.size == (21, 1) and image.getpixel((20, 0)) == (255, 0, 255)
    assert (np.diff(np.array(image.convert("L"), int)[0, :20]) > 0).all()


@pytest.mark.parametrize("mode, options", [("L", {}), ("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {})])
def test_jpeg(mode, options):
    Image.fromarray(sample("u1", (37, 50, 3))).convert(mode).save("x.jpeg", **options)
    assert_same(through_ravel("x.jpeg", "x", "--as-stored"), np.array(Image.open("x.jpeg")))


def test_cmyk_becomes_rgb():
    Image.frombytes("CMYK", (50, 37), sample("u1", (37, 50, 4)).tobytes()).save("x.jpg")
    assert_same(through_ravel("x.jpg"), np.array(Image.open("x.jpg").convert("RGB")))


def exif(orientation, order="<"):
    tags = Image.Exif()
    tags.endian = order
    tags[0x010F], tags[0x0112] = "a camera", orientation
    return tags


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("path, mode, order", [("x.jpg", "RGB", ">"), ("x.jpg", "L", "<"), ("x.png", "RGBA", "<")])
def test_pictures_are_turned_upright(path, mode, order, orientation):
    Image.fromarray(sample("u1", (21, 34, 4))).convert(mode).save(path, exif=exif(orientation, order))
    assert_same(through_ravel(path), np.array(ImageOps.exif_transpose(Image.open(path))))
    assert_same(through_ravel(path, "x", "--as-stored"), np.array(Image.open(path)))


def test_the_orientation_is_found_wherever_it_is_put():
    image = Image.fromarray(sample("u1", (2, 3)))
    image.save("x.png", exif=exif(6))
    data = read("x.png")
    tag, pixels, end = (data.index(name) - 4 for name in (b"eXIf", b"IDAT", b"IEND"))
    assert (
        loaded(write("x.png", data[:tag] + data[pixels:end] + data[tag:pixels] + data[end:]))
        == np.rot90(image, -1).tolist()
    )

    image.save("x.jpg")
    plain = read("x.jpg")
    as_long = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x0112, 4, 1, 6, 0)
    for blocks, shape in ([b"http://ns.adobe.com/xap/1.0/\0<x/>", as_long], [3, 2]), ([as_long[:20]], [2, 3]):
        markers = b"".join(b"\xff\xe1" + struct.pack(">H", len(block) + 2) + block for block in blocks)
        assert value("shape(x)", f"x={write('x.jpg', plain[:2] + markers + plain[2:])}") == shape


def test_the_orientation_may_lie_beyond_what_a_jpeg_could_hold():
    image, gap = Image.fromarray(sample("u1", (2, 3))), bytes(70_000)
    directory = struct.pack(">HHHIHHI", 1, 0x0112, 3, 1, 6, 0, 0)
    image.save("x.png", exif=b"MM\0*" + struct.pack(">I", 8 + len(gap)) + gap + directory)
    assert loaded("x.png") == np.rot90(image, -1).tolist()


def test_damage_to_a_chunk_is_an_error_if_the_values_depend_on_it():
    Image.fromarray(sample("u1", (2, 3))).quantize(4).save("x.png", exif=exif(6), transparency=1, dpi=(72, 72))
    data, whole = read("x.png"), loaded("x.png")

    def damaged(chunk):
        at = data.index(chunk.encode()) - 4
        checksum = at + 8 + int.from_bytes(data[at : at + 4])
        return write("x.png", data[:checksum] + bytes(4) + data[checksum + 4 :])

    assert loaded(damaged("pHYs")) == whole
    for chunk in "eXIf", "tRNS":
        assert_fails(["x", f"x={damaged(chunk)}"], chunk, "CRC")


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_a_palettes_indices(bits):
    Image.fromarray(sample("u1", (9, 13, 3))).quantize(2**bits).save("x.png", bits=bits, transparency=1)
    assert_same(through_ravel("x.png", "x", "--as-stored"), np.array(Image.open("x.png")))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_may_lack_its_end_marker_and_nothing_else(options):
    Image.fromarray(sample("u1", (37, 50, 3))).save("x.jpg", **options)
    whole, want = read("x.jpg"), np.array(Image.open("x.jpg"))
    for missing in 1, 2:
        assert_same(through_ravel(write("x.jpg", whole[:-missing])), want)
    at_markers = [at for at in range(3, len(whole) - 2) if whole[at] == 0xFF and whole[at + 1]]
    for cut in [*at_markers, len(whole) - 3, len(whole) - 40]:
        assert_fails(["x", f"x={write('x.jpg', whole[:cut])}"], "x.jpg", "truncated")
    assert_fails(["x", f"x={write('x.jpg', whole[:-200] + bytes(4000))}"], "x.jpg", "truncated")


def test_written_jpeg_is_close():
    np.save("x.npy", x := np.indices((40, 50, 3)).sum(axis=0) * 2)
    value("convert", "x.npy", "x.jpg")
    assert np.abs(np.array(Image.open("x.jpg")) - x).max() <= 4


def test_raw_bytes():
    np.save("x.npy", x := sample("f4", (2, 3)))
    value("T(x)", "x=x.npy", "-o", "x.bin")
    assert read("x.bin") == x.T.tobytes()
    assert_same(through_ravel("x.bin", "view(bitcast(x, 'f32'), [3, 2])"), x.T)


@pytest.mark.parametrize("extension", ["npy", "npz", "safetensors", "csv", "tsv", "json", "png", "jpg", "bin"])
def test_standard_input_is_told_by_its_content(extension):
    value("cast([[1, 2, 3], [4, 5, 6]], 'u8')", "-o", path := f"x.{extension}")
    assert value("x", "x=-", stdin=read(path)) == loaded(path)


def test_other_formats_are_not_taken_for_raw_bytes():
    Image.new("RGB", (4, 4)).save("x.bmp")
    assert_fails(["mean(x)", "x=x.bmp"], "x.bmp", ".png", ".bin")
    with zipfile.ZipFile("x.pt", "w") as archive:
        archive.writestr("x/data.pkl", b"\x80\2.")
    assert_fails(["info", "x.pt"], "x.pt", ".safetensors")
    write("x.csv", read("x.pt"))
    assert_fails(["info", "x.csv"], "x.csv", "zip")


def test_a_long_pipe():
    np.save(stream := io.BytesIO(), x := np.arange(10**6))
    assert value("sum(x)", "x=-", stdin=stream.getvalue()) == x.sum()


def test_a_mapped_file_may_be_its_own_output():
    np.save("x.npy", x := sample("f8", (600, 500)))
    value("x[::-1]", "x=x.npy", "-o", "x.npy")
    assert_same(np.load("x.npy"), x[::-1])
