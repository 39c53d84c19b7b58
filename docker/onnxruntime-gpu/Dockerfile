FROM crossrig/base
# The NVIDIA Container Toolkit mounts the host's driver, and the wheels hold the rest of CUDA.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
