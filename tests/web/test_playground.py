"""The playground in headless Chromium, as its user meets it. Screenshots go in build-wasm/screenshots/."""

import io
import re
import shutil
import threading
from base64 import b64encode
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build-wasm"
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True, "color_scheme": "dark"}
MARKUP = "<img src=x onerror=document.title=1><b>bold"
ENDLESS = "while (true) { x = 1 }; 0"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))


@pytest.fixture
def page(browser, request):
    """Any request, uncaught exception or complaint on the console fails the test."""
    page, surprises = browser.new_page(**getattr(request, "param", {})), []
    page.set_default_timeout(60_000)
    page.goto((BUILD / "playground.html").as_uri())
    page.context.on("request", lambda request: request.url.startswith("blob:") or surprises.append(request.url))
    page.on("pageerror", lambda error: surprises.append(error))
    page.on("console", lambda message: surprises.append(message.text))
    settle(page)
    yield page
    page.close()
    assert not surprises


def settle(page):
    page.wait_for_selector("#output[aria-busy=false]")


def start(page, source):
    page.fill("#source", source)
    page.click("#run")


def run(page, source):
    start(page, source)
    settle(page)


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)
    return page.get_by_role("tabpanel", name=name)


def drop(page, name, content, kind=""):
    script = """([name, base64, type]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), c => c.charCodeAt(0))], name, {type}));
        return transfer;
    }"""
    transfer = page.evaluate_handle(script, [name, b64encode(content).decode(), kind])
    page.dispatch_event("body", "drop", {"dataTransfer": transfer})
    settle(page)


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def grid(page):
    """Its head, and then its rows."""
    cells = "rows => rows.map(row => [...row.cells].slice(1).map(cell => cell.textContent))"
    return page.locator("#result tr").evaluate_all(cells)


def picture(page, index=0):
    script = "c => [c.height, c.width, [...c.getContext('2d').getImageData(0, 0, c.width, c.height).data]]"
    height, width, data = page.locator("#result canvas").nth(index).evaluate(script)
    return np.reshape(data, (height, width, 4))


@pytest.mark.parametrize("page", [{}, PHONE], indirect=True, ids=["desk", "phone"])
def test_each_example_runs_and_fits(page):
    views = ["canvas", "canvas", ".plot", "table", "canvas"]
    assert page.locator("#examples option:enabled").count() == len(views)
    width = page.viewport_size["width"]
    for index, view in enumerate(views, 1):
        page.select_option("#examples", index=index)
        settle(page)
        assert re.fullmatch(r"Ran in .* m?s", page.inner_text("#status"))
        expect(page.locator(f"#result {view}").first).to_be_visible()
        page.screenshot(path=BUILD / f"screenshots/{width}-{index}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == width

    digits, labels = (np.load(ROOT / f"examples/data/{name}.npy") for name in ("digits", "labels"))
    means = np.array([digits[labels == digit].mean(axis=0) for digit in range(10)])
    nearest = ((digits[:, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    assert page.inner_text("#result .atom") == str((nearest == labels).sum())
    for name in "Plan", "Generated C":
        assert "error" not in tab(page, name).locator("> *").first.get_attribute("class")
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_dropped_picture_takes_the_place_of_the_examples(page):
    pixels = np.random.default_rng(1).integers(256, size=(20, 30, 3), dtype=np.uint8)
    drop(page, "mine.png", saved(partial(Image.fromarray(pixels).save, format="PNG")), "image/png")
    expect(page.locator("#inputs li")).to_have_text(re.compile(r"mine\.png\s*u8 \[20, 30, 3\]"))
    assert picture(page, 0).shape == (18, 28, 4)
    assert np.array_equal(picture(page, 1)[..., :3], pixels)


def test_a_photo_is_turned_upright(page):
    ramp = np.linspace(0, 255, 16 * 32).reshape(16, 32).astype(np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    file = saved(partial(Image.fromarray(ramp).save, format="JPEG", exif=exif, quality=95))
    drop(page, "photo.jpg", file, "image/jpeg")
    assert np.abs(picture(page, 1)[..., 0] - ImageOps.exif_transpose(Image.open(io.BytesIO(file)))).max() <= 2


def test_an_array_from_the_picker_is_a_grid_or_a_plot(page):
    x = np.asfortranarray(np.arange(6, dtype=">i8").reshape(3, 2) + 2**60)
    file = {"name": "2024 x.npy", "mimeType": "application/octet-stream", "buffer": saved(partial(np.save, arr=x))}
    with page.expect_file_chooser() as chooser:
        page.click("#add")
    chooser.value.set_files(file)
    expect(page.locator("#source")).to_have_value("_2024_x")
    settle(page)
    assert grid(page)[1:] == x.astype(str).tolist()

    page.fill("#inputs input", "x")
    run(page, "x - 2 ** 60")
    page.get_by_role("button", name="Plot").click()
    expect(page.locator(".legend .key")).to_have_text(["column 0", "column 1"])
    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_role("alert")).to_contain_text("x")


def test_a_table_keeps_its_columns_and_takes_options(page):
    content = "city;2024;2023\nKöln;1,5;2\nBonn;3;4\n".encode("cp1252")
    drop(page, "towns.csv", content)
    expect(page.get_by_role("alert")).to_contain_text(re.compile("towns.csv.*UTF-8"))
    page.click("summary")
    page.get_by_label("Encoding").select_option(label="cp1252")
    page.get_by_label("Header").select_option(label="First row")
    settle(page)
    assert grid(page) == [["city", "2024", "2023"], ["Köln", "1.5", "2"], ["Bonn", "3", "4"]]


@pytest.mark.parametrize(
    "name, kind, cause",
    [("a.png", "image/png", "cannot decode"), ("a.npy", "", "a.npy"), ("a.pdf", "application/pdf", "only .npy")],
)
def test_a_bad_file_says_why_and_spoils_nothing_else(page, name, kind, cause):
    drop(page, name, b"nonsense", kind)
    expect(page.get_by_role("alert")).to_contain_text(cause)
    run(page, "6 * 7")
    assert page.inner_text("#result .atom") == "42"


def test_a_large_result_is_cut_down_but_keeps_its_peak(page):
    run(page, "x = zeros([1e6]); x[654321] = 1; x")
    assert re.search(r"654(\.\d)? 0V0V1000", page.locator(".plot path").last.get_attribute("d"))
    page.get_by_role("button", name="Grid").click()
    assert len(grid(page)) == 101
    expect(page.locator("figcaption")).to_have_text("The first 100 of 1,000,000 rows.")


def test_odd_results_are_shown(page):
    results = {
        "zeros([0, 3])": "f64 [0, 3]",
        "full([40, 40], 0.0 / 0.0)": "f64 [40, 40]",
        "[-1e308, 1e308, 1.0 / 0.0]": "Infinity",
        "complex(1, -2)": "1-2i",
        "[[1], ['a', null]]": '["a", null]',
        "{}": "{}",
        "{a: [], b: []}": "table of 0",
        "{f: x => x}": "function",
        "show(41, 'before') + 1": "before",
    }
    for source, text in results.items():
        run(page, source)
        assert page.inner_text("#status").startswith("Ran") and text in page.inner_text("#result"), source


def test_the_plan_and_the_c(page):
    run(page, "sqrt(cast(image, 'f32') + 1)")
    expect(tab(page, "Plan")).to_contain_text(re.compile(r"1\. pass: .*sqrt.*stores f32 \[360, 640, 3\]"))
    expect(tab(page, "Generated C")).to_contain_text("program(const uint8_t *image, float *")
    with page.expect_download() as download:
        page.get_by_label("Save program.c").click()
    assert download.value.path().read_text() == page.get_by_role("group", name="program.c").text_content()
    run(page, "image[image > 9]")
    expect(page.locator("#c")).to_contain_text("cannot be written as C")


def test_an_error_points_at_its_place(page):
    page.fill("#source", "x = 1\ny = ['😀', missing]\ny")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#lines .faulty mark")).to_have_text("missing")
    page.get_by_role("button", name="Go to line 2, column 11").click()
    page.keyboard.type("x")
    expect(page.locator("#source")).to_have_value("x = 1\ny = ['😀', x]\ny")
    expect(page.locator("#lines mark")).to_have_count(0)


def test_limits_are_errors(page):
    for source, cause in [("f = x => map(f, [x]); f(1)", "nested too deeply"), ("sort(arange(1e9))", "out of memory")]:
        run(page, source)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    run(page, "f = n => n == 0 ? 0 : 1 + f(n - 1); f(250)")
    assert page.inner_text("#result .atom") == "250"


def test_an_endless_run_is_stopped_or_replaced(page):
    (first,) = page.workers
    start(page, ENDLESS)
    with first.expect_event("close"):
        page.click("#stop")
    assert page.inner_text("#status") == "Stopped"
    start(page, ENDLESS)
    run(page, "size(image)")
    assert page.inner_text("#result .atom") == str(360 * 640 * 3)


def test_text_is_never_markup(page):
    drop(page, f"{MARKUP}.csv", f'{MARKUP},n\n"{MARKUP}",1\nb,2\n'.encode())
    assert grid(page)[:2] == [[MARKUP, "n"], [MARKUP, "1"]]
    for source in f"'{MARKUP}'", f"{{'{MARKUP}': arange(99)}}", f"show(1, '{MARKUP}')", f"assert(false, '{MARKUP}')":
        run(page, source)
        assert MARKUP in page.inner_text("#result")
        assert page.locator("img, b").count() == 0


def test_from_a_server_it_can_ask_for_nothing_more(browser):
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=BUILD)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        page = browser.new_page()
        page.goto(f"{origin}/playground.html")
        settle(page)
        svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><image href="{origin}/a.png"/></svg>'
        drop(page, "a.svg", svg.encode(), "image/svg+xml")
        for place in page, *page.workers:
            assert place.evaluate("url => fetch(url).then(() => 'sent', () => 'refused')", origin) == "refused"
        page.close()
        server.shutdown()
    assert asked == ["/playground.html"]
