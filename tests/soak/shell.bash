# shell.bash FOLDER COMMAND...: runs a peer again and again. In between, this shell has the terminal, and
# records what it reads there instead of running it.
folder=$1
shift
set -m
for ((life = 0; ; life++)); do
  "$@"
  stty -icanon -echo
  # tmux answers this query in line with the keys, so what follows the answer was sent to a shell in plain sight.
  printf '\033[5n'
  IFS= read -r -N 10000000 -t 1 keys
  printf %s "$keys" >"$folder/shell-$life"
  stty sane
  printf '\033c'
done
