"""Makes and removes the copies of reviewed trees that peers read."""
