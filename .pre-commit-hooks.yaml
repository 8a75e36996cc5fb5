- id: crossagent-check
  name: crossagent check
  description: Passes only if a peer agreed to each staged file as it stands, or you accepted it.
  entry: crossagent check --staged
  # The crossagent that you installed: another version might not read its store.
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
