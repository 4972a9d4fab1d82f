# The checks that need no running services. `make test` runs the rest.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install
        run: make .venv/.installed-dev
        env:
          # Set this secret to use a mirror.
          PIP_INDEX_URL: ${{ secrets.PIP_INDEX_URL }}
      - name: Lint
        run: make lint
      - name: Test the domain
        run: >-
          .venv/bin/python -m pytest
          tests/imports/test_markup.py tests/imports/test_reading.py
          tests/knowledge/test_merging.py tests/pulls/test_decisions.py
          tests/runner/test_reading.py tests/runner/test_redaction.py
          tests/sla/test_calendar.py tests/sla/test_timekeeping.py
