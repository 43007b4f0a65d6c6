"""Model-written configs with only the keys that matter, and the rotations that they must give.

The right values come from the formulas below, which restate each model's published code and share
nothing with the readers. A folder ../shared/models, if there is one, adds more cases.
"""

import json
import math

import numpy as np
from running import ROOT

TRAINED = "original_max_position_embeddings"


def plain(base, width):
    return base ** (-np.arange(0, width, 2) / width)


def llama3(rates, factor, trained=8192, low=1, high=4):
    turns = trained * rates / (2 * math.pi)
    kept = np.clip((turns - low) / (high - low), 0, 1) if high > low else turns >= high
    return rates * (kept + (1 - kept) / factor)


def yarn(base, width, factor, trained, *, truncate=True):
    def pair_that_turns(times):
        return width * math.log(trained / (times * 2 * math.pi)) / (2 * math.log(base))

    first, last = pair_that_turns(32), pair_that_turns(1)
    if truncate:
        first, last = math.floor(first), math.ceil(last)
    slowed = np.clip((np.arange(width // 2) - first) / (last - first), 0, 1)
    return plain(base, width) * (1 - slowed + slowed / factor)


def yarn_gain(factor):
    return 1 + 0.1 * math.log(factor)


def rope(heads, layers, length, base, rates=None, **differences):
    """A record as `inspect --json` prints it. `heads` is query heads, key heads and their width."""
    q_heads, kv_heads, head_dim = heads
    if rates is None:
        rates = plain(base, differences.get("rotary_dim", head_dim))
    return {
        "name": "default",
        "layout": "half",
        "head_dim": head_dim,
        "rotary_dim": 2 * len(rates),
        "rotary_offset": 0,
        "q_heads": q_heads,
        "kv_heads": kv_heads,
        "max_position": length,
        "scaling": "default",
        "theta": base,
        "attention_factor": 1,
        "output_permutation": "none",
        "layers": list(range(layers) if isinstance(layers, int) else layers),
        "inv_freq": list(rates),
        **differences,
    }


def axes(*pairs):
    """The fields for position axes that take a run of pairs each."""
    fields = {"mrope_axes": [axis for axis, count in enumerate(pairs) for _ in range(count)]}
    if len(pairs) < 4:
        fields |= {"mrope_section": [*pairs, 0][:3], "mrope_interleaved": False}
    return fields


def axial(heads, layers, base, widths, length=8192):
    rates = np.concatenate([plain(base, width) for width in widths])
    fields = axes(*(width // 2 for width in widths))
    return rope(heads, layers, length, base, rates, scaling="custom", **NEIGHBOURS, **fields)


def config(model_type, hidden, heads, key_heads, layers, length, **more):
    keys = {
        "model_type": model_type,
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "num_hidden_layers": layers,
        "max_position_embeddings": length,
    }
    return {key: value for key, value in keys.items() if value} | more


def llama3_block(factor, trained=8192, high=4):
    limits = {"low_freq_factor": 1, "high_freq_factor": high, TRAINED: trained}
    return {"rope_type": "llama3", "factor": factor, **limits}


NEIGHBOURS = {"layout": "interleaved"}
FULL, SLIDING = {"name": "full_attention"}, {"name": "sliding_attention"}
LLAMA3_RATES = llama3(plain(5e5, 128), 8)
LONG_FACTORS = [1 + pair / 4 for pair in range(48)]
LONGROPE = {"scaling": "longrope", "attention_factor": math.sqrt(1 + 5 / 12)}
META = {"dim": 2048, "n_layers": 8, "n_heads": 16, "n_kv_heads": 4, "multiple_of": 256}
GEMMA_MODULE = config("t5_gemma_module", 768, 12, 6, 3, 4096, head_dim=64)

# Each case is a config and its ropes. These have the names of presets, which must agree.
POPULAR = {
    "llama-2-7b": (config("llama", 4096, 32, 32, 32, 4096), [rope((32, 32, 128), 32, 4096, 1e4)]),
    "llama-3.1-8b": (
        config("llama", 4096, 32, 8, 32, 131072, rope_theta=5e5, rope_scaling=llama3_block(8)),
        [rope((32, 8, 128), 32, 131072, 5e5, LLAMA3_RATES, scaling="llama3")],
    ),
    "qwen3-0.6b": (
        config("qwen3", 1024, 16, 8, 28, 40960, head_dim=128, rope_theta=1e6),
        [rope((16, 8, 128), 28, 40960, 1e6)],
    ),
    "qwen2-vl-2b": (
        config("qwen2_vl", 1536, 12, 2, 28, 32768, rope_theta=1e6)
        | {"rope_scaling": {"type": "mrope", "mrope_section": [16, 24, 24]}},
        [rope((12, 2, 128), 28, 32768, 1e6, **axes(16, 24, 24))],
    ),
    "baichuan2-7b": (
        config("baichuan", 4096, 32, None, 32, 4096, model_max_length=4096),
        [rope((32, 32, 128), 32, 4096, 1e4)],
    ),
    "chatglm3-6b": (
        config("chatglm", 4096, 32, None, 28, None, kv_channels=128, seq_length=8192)
        | {"multi_query_attention": True, "multi_query_group_num": 2, "original_rope": True},
        [rope((32, 2, 128), 28, 8192, 1e4, rotary_dim=64, **NEIGHBOURS)],
    ),
    "gemma-3-4b": (
        {
            "model_type": "gemma3",
            "text_config": config("gemma3_text", 2560, None, None, 34, None)
            | {"rope_scaling": {"rope_type": "linear", "factor": 8}},
        },
        [
            rope((8, 4, 256), range(5, 34, 6), 131072, 1e6, plain(1e6, 256) / 8, **FULL)
            | {"scaling": "linear"},
            rope((8, 4, 256), [i for i in range(34) if i % 6 != 5], 131072, 1e4, **SLIDING),
        ],
    ),
    "phi-2": (
        config("phi", 2560, 32, 32, 32, 2048, partial_rotary_factor=0.4),
        [rope((32, 32, 80), 32, 2048, 1e4, rotary_dim=32)],
    ),
    "gpt-oss-20b": (
        config("gpt_oss", 2880, 64, 8, 24, 131072, head_dim=64, rope_theta=150000)
        | {"rope_scaling": {"rope_type": "yarn", "factor": 32, "truncate": False, TRAINED: 4096}},
        [
            rope((64, 8, 64), 24, 131072, 150000, yarn(150000, 64, 32, 4096, truncate=False))
            | {"scaling": "yarn", "attention_factor": yarn_gain(32)}
        ],
    ),
    "deepseek-v3": (
        config("deepseek_v3", 7168, 128, 128, 61, 163840, qk_nope_head_dim=128, qk_rope_head_dim=64)
        | {
            "rope_scaling": {"type": "yarn", "factor": 40, "mscale": 1, "mscale_all_dim": 1}
            | {TRAINED: 4096}
        },
        [
            rope((128, 128, 192), 61, 163840, 1e4, yarn(1e4, 64, 40, 4096), **NEIGHBOURS)
            | {"scaling": "yarn", "rotary_offset": 128, "output_permutation": "deinterleave"}
            | {"rotated_k_heads": 1, "softmax_scale": yarn_gain(40) ** 2 / math.sqrt(192)}
        ],
    ),
}

OTHERS = {
    "gpt-j": (
        {"model_type": "gptj", "n_embd": 1024, "n_head": 4, "n_layer": 3, "n_positions": 512}
        | {"rotary": True, "rotary_dim": 64},
        [rope((4, 4, 256), 3, 512, 1e4, rotary_dim=64, **NEIGHBOURS)],
    ),
    "pythia": (
        config("gpt_neox", 768, 12, None, 3, 2048, rotary_pct=0.25, rotary_emb_base=2e4),
        [rope((12, 12, 64), 3, 2048, 2e4, rotary_dim=16)],
    ),
    "falcon": (
        config("falcon", 8192, 128, None, 3, 2048, new_decoder_architecture=True, num_kv_heads=8),
        [rope((128, 8, 64), 3, 2048, 1e4)],
    ),
    "phi-3": (
        config("phi3", 3072, 32, 32, 3, 131072, original_max_position_embeddings=4096)
        | {"rope_scaling": {"type": "su", "short_factor": [2] * 48, "long_factor": LONG_FACTORS}},
        [
            rope((32, 32, 96), 3, 131072, 1e4, plain(1e4, 96) / 2, **LONGROPE)
            | {"name": "short", "seq_len": 4096},
            rope((32, 32, 96), 3, 131072, 1e4, plain(1e4, 96) / LONG_FACTORS, **LONGROPE)
            | {"name": "long", "seq_len": 4097},
        ],
    ),
    "cohere2-moe": (
        config("cohere2_moe", 1024, 8, 2, 4, 8192, mlp_layer_types=["dense"] + ["sparse"] * 3)
        | {"layer_types": ["full_attention", "sliding_attention"] * 2},
        [rope((8, 2, 128), [0, 1, 3], 8192, 1e4, **NEIGHBOURS)],
    ),
    "deepseek-without-mla": (
        {
            "model_type": "deepseek_vl_v2",
            "language_config": config(None, 768, 6, 6, 3, 8192, use_mla=False)
            | {"qk_nope_head_dim": 0, "qk_rope_head_dim": 0},
        },
        [rope((6, 6, 128), 3, 8192, 1e4)],
    ),
    "gte": (
        config("new", 1024, 16, None, 3, 8192, rope_theta=16e4, position_embedding_type="rope")
        | {"rope_scaling": {"type": "ntk", "factor": 2}},
        [rope((16, 16, 64), 3, 8192, 32e4, plain(32e4, 64) / 2 ** (2 / 64), scaling="linear")],
    ),
    "jina-without-a-type": (
        config(None, 512, 8, None, 3, 514, position_embedding_type="rotary", rotary_emb_base=3e4),
        [rope((8, 8, 64), 3, 514, 3e4)],
    ),
    "minicpm-v": (
        config("minicpmv", 2048, 16, 2, 3, 32768, rope_theta=5e6, query_num=64),
        [rope((16, 2, 128), 3, 32768, 5e6)],
    ),
    "nemotron-nas": (
        config("nemotron-nas", 4096, 32, None, 4, 4096, rope_theta=5e5)
        | {
            "block_configs": [
                {"attention": {"n_heads_in_group": 4, "no_op": False}, "ffn": {"no_op": True}},
                {"attention": {"n_heads_in_group": None, "no_op": True}},
                {"attention": {"n_heads_in_group": None, "replace_with_linear": True}},
                {"attention": {"n_heads_in_group": 16}},
            ]
        },
        [rope((32, 8, 128), [0], 4096, 5e5), rope((32, 2, 128), [3], 4096, 5e5)],
    ),
    "openelm": (
        {"model_type": "openelm", "model_dim": 1536, "head_dim": 64, "num_transformer_layers": 3}
        | {"num_query_heads": [12, 16, 16], "num_kv_heads": [3, 4, 4]}
        | {"rope_freq_constant": 2e4, "max_context_length": 1024, "rope_max_length": 4096},
        [rope((12, 3, 64), [0], 1024, 2e4), rope((16, 4, 64), [1, 2], 1024, 2e4)],
    ),
    "phi-3-small": (
        config("phi3small", 4096, 32, 8, 3, 8192, rope_embedding_base=2e6, rope_position_scale=1.0),
        [rope((32, 8, 128), 3, 8192, 2e6)],
    ),
    "step-3.5": (
        config("step3p5", 4096, 32, None, 3, 65536, num_attention_groups=4, head_dim=128)
        | {"layer_types": ["sliding_attention", "full_attention", "sliding_attention"]}
        | {"rope_theta": [2e4, 5e6, 2e4], "partial_rotary_factors": [1, 0.5, 1]}
        | {"rope_scaling": llama3_block(2, 32768, 32), "yarn_only_types": ["full_attention"]}
        | {
            "attention_other_setting": {"attention_type": "sliding_attention", "head_dim": 128}
            | {"num_attention_heads": 48, "num_attention_groups": 8}
        },
        [
            rope((32, 4, 128), [1], 65536, 5e6, llama3(plain(5e6, 64), 2, 32768, high=32), **FULL)
            | {"scaling": "llama3"},
            rope((48, 8, 128), [0, 2], 65536, 2e4, **SLIDING),
        ],
    ),
    "t5gemma": (
        {"model_type": "t5gemma", "encoder": GEMMA_MODULE, "decoder": GEMMA_MODULE},
        [rope((12, 6, 64), 3, 4096, 1e4)],
    ),
    "mlx-traditional": (
        config("qwen2", 2048, 16, 2, 3, 4096, rope_theta=1e6, rope_traditional=True)
        | {"quantization": {"group_size": 64, "bits": 4, "model.embed_tokens": {"bits": 8}}},
        [rope((16, 2, 128), 3, 4096, 1e6, **NEIGHBOURS)],
    ),
    "mlx-examples": (
        {**META, "model_type": "llama", "rope_theta": 1e6},
        [rope((16, 4, 128), 8, 2048, 1e6, **NEIGHBOURS)],
    ),
    "mlx-examples-not-traditional": (
        {**META, "model_type": "llama", "rope_traditional": False},
        [rope((16, 4, 128), 8, 2048, 1e4)],
    ),
    "meta-llama-2": (META, [rope((16, 4, 128), 8, 2048, 1e4, **NEIGHBOURS)]),
    "meta-llama-4": (
        {**META, "rope_theta": 5e5, "use_scaled_rope": True, "rope_scaling_factor": 16}
        | {"nope_layer_interval": 4, "moe_args": {"num_experts": 16}},
        [
            rope((16, 4, 128), [0, 1, 2, 4, 5, 6], 131072, 5e5, llama3(plain(5e5, 128), 16, high=1))
            | {"scaling": "llama3", **NEIGHBOURS}
        ],
    ),
    "mistral-yarn": (
        {"dim": 1024, "n_layers": 3, "n_heads": 16, "n_kv_heads": 8, "head_dim": 128}
        | {"hidden_dim": 4096, "rope_theta": 1e6, "max_position_embeddings": 65536}
        | {"yarn": {"factor": 8, "beta": 32, "alpha": 1, "apply_scale": False, TRAINED: 8192}},
        [rope((16, 8, 128), 3, 65536, 1e6, yarn(1e6, 128, 8, 8192), scaling="yarn", **NEIGHBOURS)],
    ),
    "flux": (
        {"_class_name": "FluxTransformer2DModel", "num_layers": 2, "num_single_layers": 3}
        | {"attention_head_dim": 128, "num_attention_heads": 24, "joint_attention_dim": 4096},
        [axial((24, 24, 128), 5, 1e4, [16, 56, 56])],
    ),
    "flux-2": (
        {"_class_name": "Flux2Transformer2DModel", "axes_dims_rope": [16, 32, 32, 48]},
        [axial((48, 48, 128), 56, 2000, [16, 32, 32, 48])],
    ),
    "hunyuan-image": (
        {"_class_name": "HunyuanImageTransformer2DModel", "rope_theta": 512},
        [axial((28, 28, 128), 60, 512, [64, 64])],
    ),
    "wan": (
        {"_class_name": "WanTransformer3DModel", "num_attention_heads": 12, "num_layers": 3}
        | {"attention_head_dim": 128, "rope_max_seq_len": 512, "freq_dim": 256},
        [axial((12, 12, 128), 3, 1e4, [44, 42, 42], 512)],
    ),
    "wan-original": (
        {"_class_name": "WanModel", "_diffusers_version": "0.30.0", "model_type": "t2v"}
        | {"dim": 768, "num_heads": 12, "num_layers": 3, "text_len": 512},
        [axial((12, 12, 64), 3, 1e4, [24, 20, 20], 1024)],
    ),
}

CASES = POPULAR | OTHERS
EXTRA_FOLDERS = sorted(path.parent for path in ROOT.parent.glob("shared/models/*/expected.json"))


def write_case(name, parent):
    """A new folder with the case's config.json and expected.json, as the extra folders have."""
    keys, ropes = CASES[name]
    folder = parent / name
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(keys))
    (folder / "expected.json").write_text(json.dumps({"ropes": ropes}))
    return folder
