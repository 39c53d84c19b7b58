# Sourced after compilers.sh, with these set:
#   crossrig_vulkan        the target's version of Vulkan
#   crossrig_needs_glslc   whether the task cannot do without glslc
# shellcheck disable=SC2154

# A build that can do without glslc must not find this one, which skips the task. Any real one comes before it.
crossrig_path=$crossrig_folder/no-glslc
if [ "$crossrig_needs_glslc" ] && ! command -v glslc >/dev/null; then
  [ -e "$crossrig_path/glslc" ] || printf '#!/bin/sh\n%s\n' "$(crossrig_refusal glslc glslc)" | crossrig_write "$crossrig_path/glslc"
  PATH=$PATH:$crossrig_path
fi

# `glslc` itself keeps its default of Vulkan 1.0, since a program that asks for 1.0 cannot load later SPIR-V.
[ "${GLSLC-}" ] && return
export GLSLC="$crossrig_folder/glslc-vulkan$crossrig_vulkan"
[ -e "$GLSLC" ] || {
  printf '#!/bin/sh\ncommand -v glslc >/dev/null || {\n%s\n}\n' "$(crossrig_refusal glslc glslc)"
  printf 'exec glslc --target-env=vulkan%s "$@"\n' "$crossrig_vulkan"
} | crossrig_write "$GLSLC"
