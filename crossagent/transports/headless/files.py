"""The names of the files in a run's folder, through which a front and a runner talk to each other."""

JOB = "job.json"  # what to run; removing it tells the runner to stop
PROMPT = "prompt"
EVENTS = "events.jsonl"
ERRORS = "errors"  # the standard error of the runner and the agent
ROOTS = "roots.json"  # the process ids of the runner and the agent
SCRATCH = "scratch"  # names the run's temporary folder. Claude Code's sandbox would rename a link
BEFORE = "before.json"  # the state of the worktree's files before the turn
NOT_SAVED = "not-saved"  # exists if the outcome could not be written
CLEANED_UP = "tidied"  # exists once the runner has ended all that it started, and named the changed files
