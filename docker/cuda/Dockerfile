FROM crossrig/iree-runtime
# The NVIDIA Container Toolkit mounts the host's driver, and IREE needs no more of CUDA than that.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
