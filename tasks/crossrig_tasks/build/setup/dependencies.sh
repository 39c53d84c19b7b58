# Sourced before a task's command. Each function is called with a dependency's install prefix, relative to the root.

crossrig_prepend() { eval "export $1=\"\$2\${$1:+${3:-:}\$$1}\""; }

crossrig_tools() {
  [ -d "$CROSSRIG_ROOT/$1/bin" ] && crossrig_prepend PATH "$CROSSRIG_ROOT/$1/bin"
}

# shellcheck disable=SC2154
crossrig_libraries() {
  [ "${CROSSRIG_TRIPLE-}${CROSSRIG_TOOLCHAIN_FILE-}" ] || crossrig_tools "$1"
  set -- "$CROSSRIG_ROOT/$1"
  crossrig_prepend CROSSRIG_PREFIXES "$1"
  crossrig_prepend CMAKE_PREFIX_PATH "$1"
  [ -d "$1/share/pkgconfig" ] && crossrig_prepend PKG_CONFIG_PATH "$1/share/pkgconfig"
  # CMake would take these for the compiler's own folders, and leave them out of its commands.
  if [ "$crossrig_uses" != cmake ]; then
    crossrig_prepend CPATH "$1/include"
    case $1 in *[[:space:]]*) ;; *) crossrig_prepend CPPFLAGS "-I$1/include" " " ;; esac
  fi
  for crossrig_lib in "$1"/lib/*-linux-* "$1/lib64" "$1/lib"; do
    [ -d "$crossrig_lib" ] || continue
    crossrig_prepend PKG_CONFIG_PATH "$crossrig_lib/pkgconfig"
    crossrig_prepend CROSSRIG_LIBRARY_PATH "$crossrig_lib"
    [ "$crossrig_uses" = cmake ] && continue
    crossrig_prepend LIBRARY_PATH "$crossrig_lib"
    # A cross compiler does not read LIBRARY_PATH.
    case $1 in *[[:space:],]*) ;; *) crossrig_prepend LDFLAGS "-L$crossrig_lib -Wl,-rpath-link,$crossrig_lib" " " ;; esac
    # A task type's own tools must not load these, so it gives them to built programs alone.
    case $crossrig_uses in "" | benchmark) crossrig_prepend LD_LIBRARY_PATH "$crossrig_lib" ;; esac
  done
}
