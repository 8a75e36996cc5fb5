"""Real screens of each agent under many settings. `scripts/record-screens` makes them.

An agent's module here offers `LOOKS`, `EVIDENCE` (the files in its home that its state is also read from,
with `{pid}` for its process) and `tour(studio)`, which takes it through its states.
"""
