# The NDK where crossrig has found one. Otherwise static aarch64 programs, which need nothing of Android's C library.
# shellcheck disable=SC2016,SC2034
if [ "${CROSSRIG_NDK-}" ]; then
  for crossrig_ndk in "$CROSSRIG_NDK"/toolchains/llvm/prebuilt/*; do
    export CROSSRIG_TRIPLE=aarch64-linux-android CROSSRIG_SYSROOT="$crossrig_ndk/sysroot"
    CROSSRIG_CC=$crossrig_ndk/bin/aarch64-linux-android29-clang
    CROSSRIG_CXX=$CROSSRIG_CC++
    CROSSRIG_AR=$crossrig_ndk/bin/llvm-ar
  done
else
  CROSSRIG_CC='aarch64-linux-gnu-gcc $static'
  CROSSRIG_CXX='aarch64-linux-gnu-g++ $static'
  crossrig_before='static=-static; for word; do case $word in -shared | *.so | *.so.*) static= ;; esac; done'
fi
