FROM crossrig/ground
ENV TOOLS=1
