"""Models in TFLite's format. They stay in it, and LiteRT's plain kernels give their expected outputs."""

from crossrig_tasks.api import Importer, Model


class TfLiteImporter(Importer):
    name = writes = "tflite"
    converter = "crossrig_litert.programs.import_tflite"
    image = "litert"
    suffixes = (".tflite",)
    framework = "LiteRT"
    describes = True

    def check(self, model: Model) -> None:
        super().check(model)
        if model.huggingface and sum(name.endswith(self.suffixes) for name in model.files) != 1:
            raise ValueError('"files" must hold exactly one .tflite file.')
        if model.dynamic:
            raise ValueError('the shapes of a TFLite model cannot stay "dynamic".')
