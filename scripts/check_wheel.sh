#!/usr/bin/env bash
# Builds the wheel, installs it in a new environment outside the checkout, and tests and lints it there.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/env"
export PATH="$scratch/env/bin:$PATH"
pip install -q --no-compile -r scripts/requirements-ci.txt
ruff check
ruff format --check
maturin build -q --release --locked --out "$scratch/dist"
wheel=$(ls "$scratch"/dist/*abi3*.whl)
pip install -q --no-compile "${wheel}[test]"
mypy

cd "$scratch"
landca --version
pytest -q -p no:cacheprovider "$root/python/tests"
