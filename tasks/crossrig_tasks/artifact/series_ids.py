"""Ids of series, composed as in IREE's benchmark suite so that a history imported from there lines up."""

import hashlib

_IMPORTS = {"stablehlo": "8b2df698-f3ba-4207-8696-6c909776eac4", "linalg": "8afc4561-e84d-4a91-af55-2b1917465fcc"}
_DEFAULT_INPUT = "8d4a034e-944d-4725-8402-d6f6e61be93c"
_NOTHING = "00000000-0000-0000-0000-000000000000"


def compose(*keys: str) -> str:
    return hashlib.sha256(
        ":".join(f"{at}-{key}" for at, key in enumerate(keys) if key != _NOTHING).encode()
    ).hexdigest()


def module_id(model: str, model_format: str, compile_config: str) -> str:
    """Every other format goes through ONNX, which IREE's suite did not have."""
    return compose(compose(model, _IMPORTS.get(model_format, "onnx")), compile_config)


def benchmark_id(module: str, run_config: str, device: str) -> str:
    return compose(module, run_config, device, _DEFAULT_INPUT)
