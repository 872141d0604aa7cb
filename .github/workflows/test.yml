# For forks: it needs neither root nor the public data, so the tests that need those skip.
# The wheel is built, installed and run by tests/test_package.py.
name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: tests/lint
      - run: tests/run -m "not slurm"
