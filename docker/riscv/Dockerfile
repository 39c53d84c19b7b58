FROM crossrig/iree-runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends gdb-multiarch libc6-riscv64-cross \
    && rm -rf /var/lib/apt/lists/*
