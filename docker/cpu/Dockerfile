FROM crossrig/pytest
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        automake ccache cmake g++ gdb git libtool linux-perf make meson ninja-build pkgconf python3-dev qemu-user \
    && rm -rf /var/lib/apt/lists/*
