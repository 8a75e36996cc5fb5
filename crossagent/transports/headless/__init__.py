"""Runs a peer with no pane: one detached runner a turn, which writes what happens to a file.

It imports nothing, as the runner must start its agent at once. The transport is in `transport.py`.
"""
