# Sourced after compilers.sh, with these set:
#   crossrig_architectures       numbers, lowest first. One that ends in "?" is left out if nvcc is too new for it.
#   crossrig_own_architectures   whether the CMake project has flags that choose them
#   crossrig_own_image           whether the task names its image, whose wheels then come before an installed nvcc
#   crossrig_calls_nvcc          whether the task's own command starts `nvcc`
# shellcheck disable=SC2016,SC2154
[ "${CUDACXX-}${NVCC-}" ] && return

# nvcc, for $CUDAARCHS unless its arguments name an architecture.
crossrig_nvcc_wrapper() {
  printf '#!/bin/sh\nnvcc=%s\n' "$(crossrig_quote "$1")"
  cat <<'END'
architectures=$(echo "${CUDAARCHS-}" | tr ';' ' ')
for word in "$@" ${NVCC_PREPEND_FLAGS-} ${NVCC_APPEND_FLAGS-}; do
  case ${word%%=*} in
  -arch | --gpu-architecture | -code | --gpu-code | -gencode | --generate-code | -optf | --options-file) architectures= ;;
  -ptx | --ptx | -cubin | --cubin | -optix-ir | --optix-ir | -ltoir | --ltoir | -E | --preprocess) single=yes ;;
  esac
done
flags=
for one in $architectures; do
  number=${one%-*}
  case $one in
  native | all*) flags=-arch=$one ;;
  [!0-9]*) ;;
  *-real) flags="$flags -gencode=arch=compute_$number,code=sm_$number" ;;
  *-virtual) flags="$flags -gencode=arch=compute_$number,code=compute_$number" ;;
  *) flags="$flags -gencode=arch=compute_$number,code=sm_$number -gencode=arch=compute_$number,code=compute_$number" ;;
  esac
  [ "${single-}" ] && case $one in [0-9]*) flags=-arch=sm_$number && break ;; esac
done
exec "$nvcc" $flags "$@"
END
}

# Links to the wheels' files, with the names that a toolkit has and that wheels lack: lib64, and libcudart.so.
crossrig_lay_out_toolkit() (
  mkdir -p "${2%/*}" && part=$(mktemp -d "$2.XXXXXX") && chmod 755 "$part" && cd "$part" && mkdir bin lib || exit
  for path in "$1"/*; do [ -e "${path##*/}" ] || ln -s "$path" .; done
  ln -s "$1"/bin/* bin && ln -s "$1"/lib/* lib || exit
  [ -e lib64 ] || ln -s lib lib64
  for path in lib/*.so.*; do [ -e "${path%%.so.*}.so" ] || ln -s "${path#lib/}" "${path%%.so.*}.so"; done
  mv -T "$part" "$2" 2>/dev/null || rm -r "$part" # Another task was first.
)

# A GPU that is newer than nvcc gets the newest that nvcc knows, and its driver compiles the PTX.
crossrig_known_architectures() (
  known=$("$CUDACXX" --list-gpu-code 2>/dev/null | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -n)
  [ "$known" ] || exit
  set -f
  for wanted in $crossrig_architectures; do
    best=${wanted##*\?}
    for number in $known; do [ "$number" -le "${wanted%\?}" ] && best=$number; done
    [ "$best" ] && echo "$best"
  done | uniq | paste -s -d ';' -
)

crossrig_wheels=
for crossrig_path in "${VIRTUAL_ENV:-/nonexistent}"/lib/python*/site-packages/nvidia/cu[0-9]*/bin/nvcc; do
  [ -x "$crossrig_path" ] && crossrig_wheels=${crossrig_path%/bin/nvcc}
done
CUDACXX=$(command -v nvcc) || CUDACXX=${CUDA_PATH:-${CUDA_HOME:-/usr/local/cuda}}/bin/nvcc
if [ "$crossrig_wheels" ] && { [ "$crossrig_own_image" ] || [ ! -x "$CUDACXX" ]; }; then
  crossrig_path=$(echo "$CROSSRIG_ROOT" "$crossrig_wheels"/* "$crossrig_wheels"/bin/* "$crossrig_wheels"/lib/* | cksum)
  crossrig_path=$crossrig_folder/cuda-${crossrig_path%% *}
  [ -d "$crossrig_path" ] || crossrig_lay_out_toolkit "$crossrig_wheels" "$crossrig_path"
  CUDACXX=$crossrig_path/bin/nvcc NVCC=$crossrig_path/wrapper/nvcc
  PATH=$crossrig_path/wrapper:$crossrig_path/bin:$PATH
  export CUDA_PATH="${CUDA_PATH:-$crossrig_path}" CUDA_HOME="${CUDA_HOME:-$crossrig_path}"
  export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$crossrig_path/lib"
elif [ -x "$CUDACXX" ]; then
  crossrig_path=$(echo "$CUDACXX" | cksum)
  NVCC=$crossrig_folder/nvcc-${crossrig_path%% *}/nvcc
  # A build tool must not find the wrapper on PATH, since it may look for the rest of the toolkit beside nvcc.
  PATH=${crossrig_calls_nvcc:+${NVCC%/*}:}$PATH:${CUDACXX%/*}
else
  unset CUDACXX
  export NVCC="$crossrig_folder/no-nvcc/nvcc"
  [ -e "$NVCC" ] || printf '#!/bin/sh\n%s\n' "$(crossrig_refusal nvcc)" | crossrig_write "$NVCC"
  return
fi
export CUDACXX NVCC
[ -e "$NVCC" ] || crossrig_nvcc_wrapper "$CUDACXX" | crossrig_write "$NVCC"
if [ -z "${CUDAARCHS+set}$crossrig_own_architectures" ] && crossrig_known=$(crossrig_known_architectures); then
  export CUDAARCHS="$crossrig_known"
fi
