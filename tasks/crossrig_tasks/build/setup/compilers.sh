# Sourced before a task's command, once its target has set these:
#   CROSSRIG_CC, CROSSRIG_CXX, CROSSRIG_AR   commands, which may have arguments
#   CROSSRIG_TRIPLE, CROSSRIG_SYSROOT        for cross-compiling
#   CROSSRIG_EMULATOR                        shell words
#   crossrig_name                            unique to these settings
#   crossrig_before                          shell commands for a compiler's wrapper to run first
# It writes wrappers, a toolchain file and a launcher under .crossrig/toolchains, where a build tree can keep their paths.
# shellcheck disable=SC2016,SC2153,SC2154

crossrig_quote() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

# The lines that end a task as skipped, for a missing program and the package that has it.
crossrig_refusal() {
  printf 'reason=%s\n' "$(crossrig_quote "needs \"$1\", which is not on PATH.${2:+ To get it: sudo apt install $2}")"
  echo '[ "$CROSSRIG_SKIP" ] && mkdir -p "${CROSSRIG_SKIP%/*}" && echo "$reason" >"$CROSSRIG_SKIP"'
  echo 'echo "$reason" >&2; exit 127'
}

# Standard input becomes a program. Another task may be writing the same one.
crossrig_write() {
  mkdir -p "${1%/*}" && crossrig_part=$(mktemp "$1.XXXXXX") && cat >"$crossrig_part" && chmod 755 "$crossrig_part" &&
    touch -t 200001010000 "$crossrig_part" && mv -f "$crossrig_part" "$1"
}

# Sets crossrig_tool to one word that runs the command $2. If it takes a wrapper, that is named after $1.
crossrig_choose() {
  crossrig_tool=$2
  crossrig_path=$2
  [ -f "$2" ] || crossrig_path=$(command -v "${2%% *}")
  case $crossrig_path in "" | "$crossrig_bin"/*) ;; *) case $2 in *" "*) ;; *) return ;; esac ;; esac
  crossrig_tool=${CROSSRIG_TRIPLE:-crossrig}-$1
  [ -e "$crossrig_bin/$crossrig_tool" ] || {
    echo '#!/bin/sh'
    if [ -z "$crossrig_path" ]; then
      case ${2%% *} in *-linux-gnu*-*) crossrig_package=g++-$(echo "${2%% *}" | sed 's/-[^-]*$//; s/_/-/') ;; esac
      crossrig_refusal "${2%% *}" "${crossrig_package-}"
    elif [ -f "$2" ]; then
      printf 'exec %s "$@"\n' "$(crossrig_quote "$2")"
    else
      printf '%s\nexec %s %s "$@"\n' "${crossrig_before-}" "$(crossrig_quote "$crossrig_path")" "${2#* }"
    fi
  } | crossrig_write "$crossrig_bin/$crossrig_tool"
}

crossrig_launcher() {
  echo '#!/bin/sh'
  echo '[ "${CROSSRIG_LAUNCHER-}" ] && exec "$CROSSRIG_LAUNCHER" "$@"'
  eval "set -- ${CROSSRIG_EMULATOR-}"
  if [ "$#" != 0 ]; then
    case $1 in qemu-*) set -- "$1" qemu-user ;; *) set -- "$1" "" ;; esac
    printf 'command -v %s >/dev/null || {\n%s\n}\n' "$(crossrig_quote "$1")" "$(crossrig_refusal "$@")"
  fi
  # Tasks share this file, so it holds none of one task's own variables.
  [ "${CROSSRIG_TRIPLE-}" ] && echo '[ "${QEMU_LD_PREFIX-}" ] ||' "export QEMU_LD_PREFIX=$(crossrig_quote "$CROSSRIG_SYSROOT")"
  printf 'export CROSSRIG_LAUNCHED=1\nexec %s "$@"\n' "${CROSSRIG_EMULATOR-}"
}

crossrig_toolchain_file() {
  echo "set(CMAKE_SYSTEM_NAME Linux)"
  echo "set(CMAKE_SYSTEM_PROCESSOR [==[$CROSSRIG_ARCH]==])"
  for crossrig_pair in "C_COMPILER $CROSSRIG_CC" "CXX_COMPILER $CROSSRIG_CXX"; do
    printf 'if(NOT CMAKE_%s)\n  set(CMAKE_%s [==[%s]==])\nendif()\n' \
      "${crossrig_pair%% *}" "${crossrig_pair%% *}" "$(command -v "${crossrig_pair#* }")"
  done
  echo "list(APPEND CMAKE_FIND_ROOT_PATH [==[$CROSSRIG_SYSROOT]==])"
  echo "set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)"
}

# A target's own toolchain file does not heed CC.
if [ ! -e "$CROSSRIG_PROGRAM/setup/toolchain.cmake" ]; then
  CROSSRIG_CC=${CC:-${CROSSRIG_CC-}}
  CROSSRIG_CXX=${CXX:-${CROSSRIG_CXX-}}
fi
if [ "${CROSSRIG_TRIPLE-}" ]; then
  export CROSSRIG_SYSROOT="${CROSSRIG_SYSROOT:-/usr/$CROSSRIG_TRIPLE}"
  export QEMU_LD_PREFIX="${QEMU_LD_PREFIX:-$CROSSRIG_SYSROOT}"
  # Without this, pkg-config would offer this machine's own libraries.
  : "${PKG_CONFIG_LIBDIR:=$CROSSRIG_SYSROOT/lib/pkgconfig:$CROSSRIG_SYSROOT/usr/lib/pkgconfig:/usr/lib/$CROSSRIG_TRIPLE/pkgconfig:/usr/share/pkgconfig}"
  export PKG_CONFIG_LIBDIR
fi

crossrig_folder=$CROSSRIG_ROOT/.crossrig/toolchains/$crossrig_name${CROSSRIG_TRIPLE:+-cross}
export CROSSRIG_LAUNCH="$crossrig_folder/crossrig-launch"
[ -e "$CROSSRIG_LAUNCH" ] || crossrig_launcher | crossrig_write "$CROSSRIG_LAUNCH"
PATH=$crossrig_folder:$PATH

if [ "${CROSSRIG_CC-}${CROSSRIG_CXX-}${CROSSRIG_AR-}" ]; then
  : "${CROSSRIG_CC:=cc}" "${CROSSRIG_CXX:=c++}" "${CROSSRIG_AR:=ar}"
  crossrig_bin=$(for command in "$CROSSRIG_CC" "$CROSSRIG_CXX" "$CROSSRIG_AR"; do
    printf '%s\n' "$CROSSRIG_ROOT $command"
    command -v "${command%% *}"
  done | cksum)
  crossrig_bin=$crossrig_folder/${crossrig_bin%% *}
  crossrig_choose cc "$CROSSRIG_CC" && CROSSRIG_CC=$crossrig_tool
  crossrig_choose c++ "$CROSSRIG_CXX" && CROSSRIG_CXX=$crossrig_tool
  crossrig_choose ranlib "$CROSSRIG_AR s" && CROSSRIG_RANLIB=$crossrig_tool
  crossrig_choose ar "$CROSSRIG_AR" && CROSSRIG_AR=$crossrig_tool
  PATH=$crossrig_bin:$PATH
  export CROSSRIG_CC CROSSRIG_CXX CROSSRIG_AR CROSSRIG_RANLIB
fi

if [ -e "$CROSSRIG_PROGRAM/setup/toolchain.cmake" ]; then
  # The program's folder is another in each run.
  export CROSSRIG_TOOLCHAIN_FILE="$crossrig_folder/toolchain.cmake"
  for crossrig_file in shared_libraries.cmake toolchain.cmake; do
    [ -e "$crossrig_folder/$crossrig_file" ] || crossrig_write "$crossrig_folder/$crossrig_file" <"$CROSSRIG_PROGRAM/setup/$crossrig_file"
  done
elif [ "${CROSSRIG_TRIPLE-}" ] && [ -z "${CROSSRIG_TOOLCHAIN_FILE-}" ]; then
  export CROSSRIG_TOOLCHAIN_FILE="$crossrig_bin/default.cmake"
  [ -e "$CROSSRIG_TOOLCHAIN_FILE" ] || crossrig_toolchain_file | crossrig_write "$CROSSRIG_TOOLCHAIN_FILE"
fi

# Gives the command the usual variables, unless its compilers are set by hand.
crossrig_export() {
  [ "${CC-}${CXX-}" ] && return
  [ "${CROSSRIG_TOOLCHAIN_FILE-}" ] && export CMAKE_TOOLCHAIN_FILE="${CMAKE_TOOLCHAIN_FILE:-$CROSSRIG_TOOLCHAIN_FILE}"
  if [ "${CROSSRIG_CC-}" ]; then
    export CC="$CROSSRIG_CC" CXX="$CROSSRIG_CXX" AR="${AR:-$CROSSRIG_AR}" RANLIB="${RANLIB:-$CROSSRIG_RANLIB}"
  elif [ -z "${CROSSRIG_TOOLCHAIN_FILE-}" ]; then
    command -v cc >/dev/null && export CC=cc AR="${AR:-ar}"
    command -v c++ >/dev/null && export CXX=c++
  fi
}
