"""tmux panes and the processes in them."""
