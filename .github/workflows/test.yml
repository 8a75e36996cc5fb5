name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow the user namespaces that isolate the tests
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/lint
      - run: scripts/test
