FROM crossrig/cpu
