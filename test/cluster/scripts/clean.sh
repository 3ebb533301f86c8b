# Removes what a cluster leaves once its processes have been killed.
#   clean.sh cgroups DIR...   remove these cgroups and all below them
#   clean.sh all STATE        remove a cluster's cgroups and its state directory
#   clean.sh watch STATE      the same, once standard input closes
set -u

remove_cgroups() {
  local dir deadline=$((SECONDS + 60))
  # A frozen process does not die.
  find "$@" -name freezer.state -exec sh -c 'echo THAWED >"$0"' {} \; 2>/dev/null
  for dir; do
    while [ -d "$dir" ] && ! find "$dir" -depth -type d -exec rmdir {} + 2>/dev/null; do
      [ $SECONDS -lt $deadline ] || { echo "cgroup $dir still has processes" >&2; return 1; }
      sleep 0.05
    done
  done
}

remove_all() {
  local dirs
  # The state's parent is open to all, so a list there counts only if root made it.
  if [ ! -L "$1" ] && [ -O "$1" ] && [ -s "$1/cgroups" ]; then
    mapfile -t dirs <"$1/cgroups"
    remove_cgroups "${dirs[@]}" || return
  fi
  rm -rf --one-file-system "$1"
}

case $1 in
  cgroups) remove_cgroups "${@:2}" ;;
  all) remove_all "$2" ;;
  watch) read -r _; remove_all "$2" ;;
esac
