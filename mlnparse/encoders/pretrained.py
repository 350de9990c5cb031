"""Any encoder that `transformers` knows, in floating point, on any device."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load, save
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mlnparse.encoders.description import DEFAULT_ENCODER, EncoderDescription, TunedWeights
from mlnparse.encoders.sources import CONFIG, file_of, folder_of, is_default, pinned, reading
from mlnparse.errors import ModelError

# Attention costs the square of a window's length, so longer ones are not used even where they are allowed.
LONGEST_WINDOW = 512
_OWN_CODE_ONLY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


def describe(name: str | os.PathLike[str]) -> EncoderDescription:
    """An encoder as it is now, read at a third and at two thirds of its depth, as the default one is."""
    if name == DEFAULT_ENCODER.name:
        return DEFAULT_ENCODER
    found = EncoderDescription(*pinned(name), layers=())
    depth = _config(found, file_of(found, CONFIG).parent).num_hidden_layers
    return EncoderDescription(found.name, found.revision, (-(-depth // 3), -(-2 * depth // 3)))


class PretrainedTransformer:
    """Gives the states of the description's layers. Those above the last of them are never loaded."""

    form = "float"

    def __init__(self, description: EncoderDescription, device: str) -> None:
        self._layers, self._device = description.layers, device
        folder = folder_of(description)
        config = _config(description, folder)
        config.num_hidden_layers = max(description.layers)
        self.tokenizer = None if is_default(description) else _tokenizer(description, folder)
        with reading(description, folder), _quietly():
            self.model, loading = transformers.AutoModel.from_pretrained(
                folder,
                config=config,
                use_safetensors=True,
                dtype=torch.float32,
                attn_implementation="eager",  # every architecture has it, and a config cannot name other code
                output_loading_info=True,
                **_OWN_CODE_ONLY,
            )
        if missing := sorted(name for name in loading["missing_keys"] if "pooler" not in name):
            raise ModelError(
                f"the encoder {description.name} lacks weights, such as {missing[0]}, "
                f"that a {config.model_type} model has; name another"
            )
        if config.is_encoder_decoder:
            self.model = self.model.get_encoder()
        if description.tuned:
            self.model.load_state_dict(load(description.tuned.data), strict=False)
        self.model.to(device).eval()
        # RoBERTa's positions start at 2.
        positions = getattr(config, "max_position_embeddings", 0) - 2
        self.window = positions if 0 < positions < LONGEST_WINDOW else LONGEST_WINDOW

    def __call__(self, ids: Sequence[int]) -> Tensor:
        """Map one window of token ids to states of shape (tokens, layers, width), on the CPU."""
        inputs = torch.tensor([ids], device=self._device)
        if self.model.training:
            # Each window is run again for its gradient, so that a long text needs the memory of one.
            return checkpoint(self._states, inputs, use_reentrant=False).cpu()
        return self._states(inputs).cpu()

    def tunable(self) -> dict[str, torch.nn.Parameter]:
        """Every weight but the table of tokens, which is most of the model and is barely seen in training."""
        table = self.model.get_input_embeddings().weight
        named = self.model.named_parameters()
        return {name: weight for name, weight in named if weight is not table and "pooler" not in name}

    def tuned_weights(self) -> TunedWeights:
        weights = {name: weight.detach().cpu().half().contiguous() for name, weight in self.tunable().items()}
        return TunedWeights.of(save(weights))

    def _states(self, inputs: Tensor) -> Tensor:
        states = self.model(inputs, attention_mask=torch.ones_like(inputs), output_hidden_states=True)
        return torch.stack([states.hidden_states[layer][0] for layer in self._layers], 1)


def _config(description: EncoderDescription, folder: Path) -> Any:
    with reading(description, folder), _quietly():
        stated, _ = transformers.PreTrainedConfig.get_config_dict(folder, local_files_only=True)
        if stated.get("model_type") not in transformers.CONFIG_MAPPING or "quantization_config" in stated:
            raise ModelError(
                f"the encoder {description.name} needs code that is not in transformers "
                f"{transformers.__version__}, and code from elsewhere is never run; "
                "name another, or upgrade transformers"
            )
        config = transformers.AutoConfig.from_pretrained(folder, **_OWN_CODE_ONLY)
    if not (hasattr(config, "vocab_size") and hasattr(config, "num_hidden_layers")):
        raise ModelError(
            f"{description.name} is a {config.model_type} model, and no text encoder; name another"
        )
    return config


def _tokenizer(description: EncoderDescription, folder: Path) -> Any:
    with reading(description, folder), _quietly():
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_OWN_CODE_ONLY)
    # Given no files, transformers makes a tokenizer that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError(f"the encoder {description.name} has no tokenizer; save one in the same folder")
    return tokenizer


@contextmanager
def _quietly() -> Iterator[None]:
    """Without a progress bar, or the list of the upper layers' weights that were left out."""
    log = transformers.logging
    verbosity, bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(verbosity)
        if bars:
            log.enable_progress_bar()
