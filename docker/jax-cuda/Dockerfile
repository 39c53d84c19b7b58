FROM crossrig/jax
# The NVIDIA Container Toolkit mounts the host's driver, and JAX's wheels hold the rest of CUDA.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
