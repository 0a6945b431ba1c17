"""Downloads a Granite 4.0 model of attention layers only from Hugging Face, and writes it as GGUF.

Usage: to_gguf.py <repository> <output file>

llama.cpp's own converter needs PyTorch, which is many times the size of the model.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import SafetensorsLocal
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

FILES = ["chat_template.jinja", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
QUANTIZATION = gguf.GGMLQuantizationType.Q8_0

Config = dict[str, Any]
Weights = NDArray[np.float32]


def add_shape(writer: gguf.GGUFWriter, config: Config) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["shared_intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_attention_scale(config["attention_multiplier"])
    writer.add_embedding_scale(config["embedding_multiplier"])
    writer.add_residual_scale(config["residual_multiplier"])
    writer.add_logit_scale(config["logits_scaling"])


def add_vocabulary(writer: gguf.GGUFWriter, folder: Path) -> None:
    """Also adds the model's chat template."""
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    # The server drops control tokens from a reply, and <tool_call> must stay in it.
    added = {
        token["content"]: gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        for token in tokenizer["added_tokens"]
    }
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("dbrx")
    writer.add_token_list(tokens)
    writer.add_token_types([added.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def interleaved(weights: Weights, heads: int) -> Weights:
    """Transformers keeps the two halves of each head's rotary pairs apart, and llama.cpp side by side."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def read_weights(folder: Path) -> Iterator[tuple[str, Weights]]:
    with SafetensorsLocal(folder / "model.safetensors") as tensors:
        for name, tensor in tensors.items():
            if tensor.dtype != "BF16":
                sys.exit(f"{name} is {tensor.dtype}, and only BF16 can be read.")
            upper_halves = tensor.mmap_bytes().view(np.uint16).astype(np.uint32)
            yield name, (upper_halves << 16).view(np.float32).reshape(tensor.shape)


def in_llama_layout(name: str, weights: Weights, config: Config) -> list[tuple[str, Weights]]:
    if "q_proj" in name:
        return [(name, interleaved(weights, config["num_attention_heads"]))]
    if "k_proj" in name:
        return [(name, interleaved(weights, config["num_key_value_heads"]))]
    if "shared_mlp.input_linear" in name:
        halves = zip(["mlp.gate_proj", "mlp.up_proj"], np.split(weights, 2), strict=True)
        return [(name.replace("shared_mlp.input_linear", part), half) for part, half in halves]
    return [(name.replace("shared_mlp.output_linear", "mlp.down_proj"), weights)]


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GRANITE, config["num_hidden_layers"])
    for stored_name, stored in read_weights(folder):
        for name, weights in in_llama_layout(stored_name, stored, config):
            gguf_name = names.get_name(name, try_suffixes=[".weight"])
            if gguf_name is None:
                sys.exit(f"{name} has no place in llama.cpp's granite architecture.")
            if weights.ndim == 1:
                writer.add_tensor(gguf_name, weights)
            else:
                writer.add_tensor(gguf_name, gguf.quantize(weights, QUANTIZATION), raw_dtype=QUANTIZATION)


def main(repository: str, output: str) -> None:
    folder = Path(snapshot_download(repository, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_text("utf-8"))
    unfinished = Path(f"{output}.part")
    writer = gguf.GGUFWriter(unfinished, "granite")
    add_shape(writer, config)
    add_vocabulary(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(output)


main(*sys.argv[1:])
