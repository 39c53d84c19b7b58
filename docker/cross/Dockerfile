FROM crossrig/cpu
# One of the two is this machine's own compiler.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        g++-aarch64-linux-gnu g++-x86-64-linux-gnu gdb-multiarch \
    && rm -rf /var/lib/apt/lists/*
