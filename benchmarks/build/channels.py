"""The channel statistics that the int8 encoder needs: python -m benchmarks.build.channels

They are each linear layer's input means and spreads, in float, on the example texts.
"""

from collections import defaultdict
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModel, AutoTokenizer

from mlnparse.encoders.description import DEFAULT_ENCODER
from mlnparse.encoders.quantised import CHANNELS

if __name__ == "__main__":
    name, revision = DEFAULT_ENCODER.name, DEFAULT_ENCODER.revision
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revision)
    model = AutoModel.from_pretrained(name, revision=revision, num_hidden_layers=DEFAULT_ENCODER.layers[-1])
    seen = defaultdict(list)
    for layer, module in model.encoder.named_modules(prefix="encoder"):
        # The key and the value read what the query reads.
        if layer.endswith(("query", "dense")):
            module.register_forward_pre_hook(lambda _, inputs, layer=layer: seen[layer].append(inputs[0][0]))
    with torch.inference_mode():
        for path in sorted(Path("examples").glob("*.txt")):
            model(**tokenizer(path.read_text("utf-8"), truncation=True, return_tensors="pt"))
    inputs = {layer: torch.cat(parts) for layer, parts in seen.items()}
    save_file({layer: torch.stack([x.mean(0), x.std(0)]).half() for layer, x in inputs.items()}, CHANNELS)
