# Each runs the crossagent that you installed: another version might not read its store.
- id: crossagent-before
  name: crossagent notes the files
  description: Put this first, so that what the other hooks make of agreed content passes crossagent-check.
  entry: crossagent hook before
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
- id: crossagent-check
  name: crossagent check
  description: Put this last. It passes only if a peer agreed to the staged change, or you approved it.
  entry: crossagent hook after
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
