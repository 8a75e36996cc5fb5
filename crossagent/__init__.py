"""Pair programming between coding agents in tmux panes.

The public interfaces are the MCP tools, the command line and the Neovim plugin. Every module is internal.
"""

__version__ = "0.1.0"
