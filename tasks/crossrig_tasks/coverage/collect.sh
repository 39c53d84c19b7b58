# Runs a task's command, and keeps what gcov will need in a folder of the task's outputs:
#   notes.tar      the .gcno files that the compiler wrote, under their absolute paths
#   counters.tar   the .gcda files that a test's programs wrote, likewise
#   found.tar      the .gcno files that lay where those counters were meant to go. They may be of another compilation.
#   sums           the SHA-256 of the notes, and of the sources that the build may have copied
#   root           the workspace's path
# It is shell, since a plain command's image need not have Python. These are set before it:
#   crossrig_data        that folder
#   crossrig_folder      the task's folder, relative to the root
#   crossrig_is_test     not empty for a test
#   crossrig_outputs     shell words: the paths of its other outputs
#   crossrig_upstream    shell words: the `sums` of its dependencies
#   crossrig_elsewhere   shell words for `find`: what to leave out of its folder. Empty if that is not to be searched.
# shellcheck shell=sh disable=SC2154,SC2119,SC2120

crossrig_work=$TMPDIR/crossrig-coverage
rm -rf "$crossrig_data" && mkdir -p "$crossrig_data" "$crossrig_work" && : >"$crossrig_work/began" || exit
GCOV_PREFIX=$crossrig_work/counters GCOV_PREFIX_STRIP=0 "$@"
crossrig_status=$?

# Paths are passed a line each.
sums() {
  if command -v sha256sum >/dev/null; then set -- sha256sum; else set -- shasum -a 256; fi
  tr '\n' '\0' | xargs -0 sh -c "[ \$# = 0 ] || exec $* \"\$@\"" sh
}

paths() { sed 's/^[^ ]*  /./'; }

pack() { [ ! -s "$3" ] || (cd "$2" && tar cf "$crossrig_data/$1.tar" -T "$3"); }

own_notes() {
  eval "set -- $crossrig_outputs"
  [ "$crossrig_is_test" ] || set -- "$@" "$TMPDIR" "${CROSSRIG_SCRATCH-}"
  for place; do [ ! -e "$place" ] || find "$place" -name '*.gcno' -type f; done
}

# CMake leaves the files of an object that it no longer builds.
still_built() {
  set -- "${CROSSRIG_SCRATCH-/dev/null}/build"
  if [ ! -f "$1/CMakeCache.txt" ] || [ ! -f "$1/compile_commands.json" ]; then exec cat; fi
  grep -Eo 'CMakeFiles/[^ "\]*\.o(bj)?' "$1/compile_commands.json" | sed 's/[^.]*$/gcno/' >"$crossrig_work/built"
  grep -Ff "$crossrig_work/built"
}

copied_sources() {
  [ "$crossrig_is_test" ] || find "$TMPDIR" ${CROSSRIG_SCRATCH:+"$CROSSRIG_SCRATCH"} -type f |
    grep -Ei '\.(c|cc|cpp|cxx|c\+\+|h|hh|hpp|hxx|inc|inl|ipp|tcc|def)$'
}

new_notes_in_folder() {
  [ "$crossrig_elsewhere" ] || return 0
  eval "set -- $crossrig_elsewhere"
  find "$CROSSRIG_ROOT${crossrig_folder:+/$crossrig_folder}" \( "$@" \) -prune -o \
    -name '*.gcno' -type f -newer "$crossrig_work/began" -print
}

# A test may have compiled what it ran, as CTest's does when the build came from another checkout.
notes_of_counters() {
  while IFS= read -r path; do
    path=${path#.}
    [ ! -f "${path%.gcda}.gcno" ] || printf '%s\n' "${path%.gcda}.gcno"
  done <"$crossrig_work/counted"
}

mkdir -p "$crossrig_work/counters"
(cd "$crossrig_work/counters" && [ "$crossrig_is_test" ] && find . -name '*.gcda') >"$crossrig_work/counted"
new_notes_in_folder >"$crossrig_work/strays"
own_notes | still_built | sort -u - "$crossrig_work/strays" | sums >"$crossrig_data/sums"
paths <"$crossrig_data/sums" >"$crossrig_work/notes"
eval "echo none | cat - \"\$crossrig_data/sums\" $crossrig_upstream" >"$crossrig_work/known"
notes_of_counters | sums | grep -vxFf "$crossrig_work/known" | paths >"$crossrig_work/found"
pack notes / "$crossrig_work/notes" && pack found / "$crossrig_work/found" &&
  pack counters "$crossrig_work/counters" "$crossrig_work/counted" || exit
[ ! -s "$crossrig_work/notes" ] || copied_sources | sums >>"$crossrig_data/sums"
printf %s "$CROSSRIG_ROOT" >"$crossrig_data/root"

# One would count as a changed input. Beside an object that stays, it is needed when that object is linked again.
while IFS= read -r path; do [ -e "${path%.gcno}.o" ] || rm -f "$path"; done <"$crossrig_work/strays"
exit "$crossrig_status"
