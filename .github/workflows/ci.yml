name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # .ci/run installs Debian's packages.
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
        shell: bash -leo pipefail {0}

  portable:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # The tests look for `segue` beside the interpreter, which on Windows takes a virtual environment.
      - run: |
          python -m venv .venv
          for folder in .venv/bin .venv/Scripts; do
            if [ -d "$folder" ]; then bin=$folder; fi
          done
          "$bin/python" -m pip install --quiet ".[mcp]" pytest hypothesis jsonschema
          "$bin/python" -m pytest -q tests/test_portable.py tests/tools/test_cases.py
