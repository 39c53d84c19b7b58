"""PyTorch models: those of timm and transformers, and the user's own. They are exported to ONNX."""

import posixpath

from crossrig_tasks.api import Importer, Model, SizedModel

_PICKLES = (".bin", ".pt", ".pth", ".ckpt", ".pkl")


class TorchImporter(Importer):
    name = "torch"
    converter = "crossrig_torch.programs.export"
    image = "torch"
    suffixes = (".py", ".safetensors", *_PICKLES)
    framework = "PyTorch"

    def check(self, model: Model) -> None:
        if model.url:
            raise ValueError('a PyTorch model comes from "huggingface", or is the "path" of a folder or a .py file.')
        if model.path and model.suffix in self.suffixes[1:]:
            raise ValueError('weights alone are no model. As "path", give their folder, or a .py file that loads them.')
        if model.suffix != ".py":
            super().check(model)
        elif model.prompt:
            raise ValueError('only a model of transformers can generate from a "prompt".')
        if model.huggingface and "config.json" not in model.files:
            raise ValueError('"files" must also pin config.json.')
        for name in (name for name in model.files if name.endswith(_PICKLES) and not model.allow_pickle):
            raise ValueError(f'{name} is a pickle, which can run code. Set "allow_pickle: true" to trust it.')

    def arguments(self, sized: SizedModel) -> list[str]:
        model = sized.model
        source = sized.files.path if model.huggingface else posixpath.normpath(model.path or "")
        flags = {"--trust-remote-code": model.trust_remote_code, "--allow-pickle": model.allow_pickle}
        return [f"--source={source}", f"--function={model.function}", *(flag for flag, is_on in flags.items() if is_on)]
