"""What the agents' headless modes share. Each agent's own is `headless.py` in its package."""
