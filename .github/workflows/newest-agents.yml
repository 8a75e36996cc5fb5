name: newest agents

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  round-trip:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        agent: [claude, codex, gemini, opencode, copilot]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Allow the user namespaces that isolate the tests
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: scripts/try-version ${{ matrix.agent }}@latest
