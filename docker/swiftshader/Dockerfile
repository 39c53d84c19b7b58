FROM crossrig/iree-runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        chromium-common glslc libvulkan-dev \
    && rm -rf /var/lib/apt/lists/*
