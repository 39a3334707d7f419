# The tests on three systems. `.ci/run` is the whole check, for Debian.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.11"
          activate-environment: true
      - name: Install system packages
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sed 's/#.*//' .ci/debian-packages.txt | xargs sudo apt-get install -qq --no-install-recommends
          # Some tests make namespaces of their own.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Backscroll
        run: uv pip install --constraint packaging/constraints.txt --editable . --group test
      - name: Use it as on Windows
        if: runner.os == 'Windows'
        run: python .ci/try_windows.py
      - name: Run the tests
        run: pytest -n auto -ra
        env:
          PYTHONUTF8: "1" # the tests' own files
