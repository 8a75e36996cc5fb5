"""The ways to reach a peer. `base.py` is all that the core knows of them."""
