"""One module for each agent. No other part of crossagent knows an agent by name."""
