# One WebAssembly build, three ways: the worked examples, the JavaScript module in Node, and the playground in Chromium.
scripts/ports wasm
scripts/playground
with_node node --test --test-reporter=dot tests/web/*.test.mjs
need_packages chromium-headless-shell fonts-dejavu-core
need_python tests/web/requirements.txt
pytest -q tests/web
