"""Writes SmolLM2-135M-Instruct as a GGUF file for the judge suite. conda-forge's llama.cpp has no converter."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gguf
import numpy
import safetensors
from huggingface_hub import hf_hub_download


def fetch(name):
    with TemporaryDirectory() as folder:
        return Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", name, local_dir=folder)).read_bytes()


def describe_network(writer, config):
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ]:
        add(config[key])


def describe_tokenizer(writer, tokenizer):
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    # Jev-Style 2B v1 also hands a single message to the model as it is.
    writer.add_chat_template("{{ messages[0].content }}")


def add_weights(writer, config, weights):
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in sorted(safetensors.deserialize(weights)):
        # A bfloat16 is the upper half of a float32.
        bits = numpy.frombuffer(stored["data"], numpy.uint16).astype(numpy.uint32) << 16
        tensor = bits.view(numpy.float32).reshape(stored["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # llama.cpp rotates neighbouring rows, where Transformers pairs the two halves of a head.
            rows = numpy.arange(len(tensor)).reshape(-1, 2, head_size // 2)
            tensor = tensor[rows.transpose(0, 2, 1).ravel()]
        precision = numpy.float16 if tensor.ndim > 1 else numpy.float32
        writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", tensor.astype(precision))


def main(target):
    unfinished = target.with_suffix(".part")
    config = json.loads(fetch("config.json"))
    writer = gguf.GGUFWriter(unfinished, "llama")
    describe_network(writer, config)
    describe_tokenizer(writer, json.loads(fetch("tokenizer.json")))
    add_weights(writer, config, fetch("model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    unfinished.rename(target)


main(Path(sys.argv[1]))
