FROM scratch
COPY motd /motd
