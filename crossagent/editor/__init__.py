"""The Neovim front's Python half. Lua draws; this decides what, by calling the core."""
