# Builds the wheel and the program for each platform, tries them, and keeps them as artifacts. It publishes nothing.
# This workflow has not been run.
name: Release builds

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      # The program comes first, as on Linux the wheel is built in a container that runs as root.
      - name: Build and try the program
        run: |
          rustup default stable && rustup update stable
          cargo install --locked --path crates/landca-cli --root program
          program/bin/landca demo --model logistic
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.os }}
          path: |
            program/bin/*
            LICENSE

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --target-dir target-wheel
          manylinux: "2_28"
      - name: Try the wheel
        run: |
          wheel=$(ls dist/*.whl)
          python -m pip install "${wheel}[test]"
          python -m pytest
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist/*.whl
