# That recipe has all that `cuda` has, so this one serves both targets.
FROM crossrig/x86-turing
