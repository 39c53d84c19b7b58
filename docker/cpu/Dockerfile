FROM crossrig/pytest
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ccache cmake g++ git make ninja-build pkgconf python3-dev \
    && rm -rf /var/lib/apt/lists/*
