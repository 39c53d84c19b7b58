FROM crossrig/base
