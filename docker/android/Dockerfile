FROM crossrig/iree-runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends g++-aarch64-linux-gnu gdb-multiarch \
    && rm -rf /var/lib/apt/lists/*
