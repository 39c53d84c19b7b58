"""The environment variables that a task needs in order to download or install something."""

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
PROXIES = (*_PROXIES, *map(str.lower, _PROXIES))
"""Secret, since a proxy's address may hold a password."""
NETWORK_SETTINGS = ("NO_PROXY", "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
INSTALLER_SETTINGS = ("UV_*", "PIP_*", "XDG_*", *NETWORK_SETTINGS)
