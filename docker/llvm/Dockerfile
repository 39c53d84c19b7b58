FROM crossrig/base
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends clang-19 libc6-dev llvm-19 \
    && rm -rf /var/lib/apt/lists/*
