FROM crossrig/pytest
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ccache cmake g++ gdb git make meson ninja-build pkgconf python3-dev \
    && rm -rf /var/lib/apt/lists/*
