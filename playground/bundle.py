"""usage: bundle.py RAVEL.WASM PAGE.HTML
Puts the playground in one file, which loads nothing else. It needs esbuild on the PATH."""

import gzip
import hashlib
import json
import mimetypes
import subprocess
import sys
import tomllib
from base64 import b64encode
from pathlib import Path
from string import Template

HERE = Path(__file__).parent


def bundled(name: str) -> str:
    # The worker is given ravel.wasm, and so never asks for import.meta.
    options = ["--bundle", "--minify", "--log-level=warning", "--log-override:empty-import-meta=silent"]
    return subprocess.check_output(["esbuild", HERE / name, *options], encoding="utf-8")


def policy_hash(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()


def example_input(name: str, path: Path) -> dict[str, str]:
    kind = mimetypes.guess_type(path)[0] or ""
    return {"name": name, "fileName": path.name, "type": kind, "base64": b64encode(path.read_bytes()).decode()}


def examples() -> list[dict[str, object]]:
    folder = HERE / "examples"
    return [
        {
            "title": title,
            "source": (folder / example["program"]).read_text(encoding="utf-8").rstrip(),
            "inputs": [example_input(name, folder / path) for name, path in example.get("inputs", {}).items()],
        }
        for title, example in tomllib.loads((folder / "list.toml").read_text(encoding="utf-8")).items()
    ]


def main(wasm: Path, page: Path) -> None:
    script, style = bundled("page.js"), bundled("style.css")
    compressed = b64encode(gzip.compress(wasm.read_bytes(), mtime=0)).decode()
    assets = json.dumps({"worker": bundled("worker.js"), "wasm": compressed, "examples": examples()})
    html = Template((HERE / "index.html").read_text(encoding="utf-8")).substitute(
        script=script,
        script_hash=policy_hash(script),
        style=style,
        style_hash=policy_hash(style),
        assets=assets.replace("<", "\\u003c"),
    )
    page.write_text(html, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
