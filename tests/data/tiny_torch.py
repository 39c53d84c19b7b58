"""Writes small models of transformers and timm, with random weights. Runs in the `torch` environment."""

import json
from pathlib import Path

import timm
import torch
import transformers
from safetensors.torch import save_file

torch.manual_seed(0)
gpt = transformers.GPT2Config(vocab_size=40, n_embd=16, n_layer=1, n_head=2, n_positions=32, initializer_range=1.0)
transformers.GPT2LMHeadModel(gpt).save_pretrained("gpt")

Path("timm").mkdir()
net = timm.create_model("test_resnet", num_classes=20)
save_file(net.state_dict(), "timm/model.safetensors")
settings = {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.25] * 3, "interpolation": "bicubic"}
config = {"architecture": "test_resnet", "num_classes": 20, "pretrained_cfg": settings}
Path("timm/config.json").write_text(json.dumps(config))
