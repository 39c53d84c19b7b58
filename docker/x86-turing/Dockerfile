FROM crossrig/iree-runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        glslc libegl1 libvulkan-dev libxext6 \
    && rm -rf /var/lib/apt/lists/*
# The NVIDIA Container Toolkit mounts the host's driver. Its Vulkan half needs the libraries above.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
