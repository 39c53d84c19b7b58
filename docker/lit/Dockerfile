FROM crossrig/cross
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends llvm-19-tools \
    && rm -rf /var/lib/apt/lists/*
