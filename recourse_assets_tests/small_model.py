"""A real language model that is small enough for a test, served by llama.cpp on loopback."""

import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx2
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from recourse_assets_tests.servers import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SECONDS_TO_START = 120


def convert(path):
    """Write the model as GGUF, the only format that llama.cpp loads."""
    config, tokenizer, chat = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    out = gguf.GGUFWriter(path, "llama")
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(heads["q_proj"])
    out.add_head_count_kv(heads["k_proj"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])

    numbers, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(numbers, key=numbers.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types([kinds.CONTROL if token in control else kinds.NORMAL for token in tokens])
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(chat["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        weights, kind = tensor.float().numpy(), None
        if count := heads.get(name.split(".")[-2]):  # llama.cpp rotates neighbours, not halves
            halves = weights.reshape(count, 2, -1, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType.Q8_0
            weights = gguf.quantize(weights, kind)
        out.add_tensor(names.get_name(name, (".weight",)), weights, raw_dtype=kind)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


@contextmanager
def llama_server(folder):
    """Yields its URL. It speaks both Messages and Chat Completions."""
    model, log, port = folder / "model.gguf", folder / "llama.log", free_port()
    convert(model)
    command = ["llama-server", "--model", model, "--host", "127.0.0.1", "--port", port]
    command += ["--ctx-size", 2048, "--parallel", 1, "--threads", 1, "--seed", 0, "--offline"]
    url = f"http://127.0.0.1:{port}"
    with (
        log.open("w") as file,
        subprocess.Popen(map(str, command), stdout=file, stderr=file) as server,
    ):
        try:
            deadline = time.monotonic() + SECONDS_TO_START
            while not _is_ready(url):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def _is_ready(url):
    try:
        return httpx2.get(f"{url}/health", trust_env=False).is_success
    except httpx2.TransportError:
        return False
