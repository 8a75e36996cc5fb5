"""Getting crossagent onto a machine and checking it: `setup`, `doctor` and `up`."""
