"""What each GGUF architecture means, in llama.cpp's code and as Ollama converts it."""

import functools
import math

import numpy as np
import pytest
from gguf_writing import assert_same_rotation, write_model, yarn
from inspecting import picked, refusal, rope, ropes


@pytest.fixture
def model(tmp_path):
    return functools.partial(write_model, tmp_path / "model.gguf")


WINDOW = {"attention.sliding_window": 512}
PATTERN = {"attention.sliding_window_pattern": [True, False, True, True] * 2}
LINEAR = {"rope.scaling.type": "linear", "rope.scaling.factor": 2.0}
SECTIONS = {"rope.dimension_sections": [24, 20, 20, 0]}
MLA = {"attention.key_length": 576, "attention.key_length_mla": 192, "rope.dimension_count": 64}

# Architectures, keys, layout, and a letter for each of 8 layers, in a file with base 500 and
# linear scaling: S has that rotation, U has it unscaled, L is unscaled with base 10000, - has none.
LAYERS = [
    (
        "arcee arctic bailingmoe chameleon chatglm command-r deci deepseek eagle3 ernie4_5 "
        "ernie4_5-moe granite granite_swa granitehybrid granitemoe graniteswitch internlm2 llada "
        "llama llama-embed maincoder minicpm mistral3 moshi nanbeige neo-bert olmo pockettts "
        "tiny-voca xverse glm4",
        {},
        "interleaved",
        "SSSSSSSS",
    ),
    (
        "apertus bailingmoe2 bitnet codeshell dbrx dflash dots1 dream eurobert exaone exaone4 "
        "falcon falcon-h1 flint gemma gemma2 glm4moe gpt-oss gptneox grok grovemoe hrm_text "
        "hunyuan-dense hunyuan-moe hunyuan_vl hy_v3 jais2 jina-bert-v3 k2-horizon lfm2 lfm2moe "
        "llada-moe minimax-m2 minimax-m3 nemotron nomic-bert nomic-bert-moe olmoe openelm orion "
        "pangu-embedded phi2 phi3 phimoe plamo plamo2 qwen qwen2 qwen2moe qwen3 qwen3moe rnd1 "
        "seed_oss stablelm starcoder2 talkie vllm-decision2 zaya1",
        WINDOW,
        "half",
        "SSSSSSSS",
    ),
    ("gemma3 laguna mellum modern-bert olmo2 plamo3 smallthinker", {}, "half", "SSSSSSSS"),
    (
        "bailingmoe3 deepseek2 deepseek32 glm-dsa hy_v4 mistral-large4 mistral4 plm xing4_0",
        MLA,
        "interleaved",
        "SSSSSSSS",
    ),
    ("dflash", MLA | {"attention.kv_lora_rank": 512}, "interleaved", "SSSSSSSS"),
    ("minicpm3", MLA, "half", "SSSSSSSS"),
    ("paddleocr qwen2vl qwen3tts qwen3vl qwen3vlmoe", SECTIONS, "half", "SSSSSSSS"),
    ("clef qwen35 qwen35moe qwen4exp", SECTIONS, "half", "---S---S"),
    ("qwen3next", {}, "half", "---S---S"),
    ("minimax-01", {}, "half", "-------S"),
    ("clover_moe", {"full_attention_interval": 3}, "half", "--S--S--"),
    ("zonos3", {"full_attention_interval": 3}, "interleaved", "--S--S--"),
    (
        "clover_moe minimax-01 qwen3next",
        {"attention.recurrent_layers": [False, True] * 4, "full_attention_interval": 4},
        "half",
        "S-S-S-S-",
    ),
    ("qwen3next", {"attention.head_count_kv": [0, 2] * 4}, "half", "-S-S-S-S"),
    ("gemma3 gemma-embedding gemma-embedding2", WINDOW, "half", "LLLLLSLL"),
    ("gemma3n", {}, "half", "LLLLSLLL"),
    ("plamo3", WINDOW, "half", "LLLLLLLS"),
    ("modern-bert", WINDOW | {"decision.block_count": 2}, "half", "SLLSLL--"),
    ("lfm2", {"decision.block_count": 2}, "half", "SSSSSS--"),
    ("gemma3n lfm3 mimo2 step35", PATTERN, "half", "LSLLLSLL"),
    ("gemma3n", {"attention.sliding_window_pattern": [True] * 8}, "half", "LLLLLLLL"),
    ("laguna", WINDOW, "half", "SUUUSUUU"),
    ("mellum olmo2 olmo3", WINDOW, "half", "UUUSUUUS"),
    ("domynedge spark2_5", PATTERN, "half", "SSSSSSSS"),
    ("cohere2 limite llama4 smollm3", {}, "interleaved", "SSS-SSS-"),
    ("afmoe exaone-moe", {}, "half", "SSS-SSS-"),
    ("afmoe", PATTERN, "half", "SSS-SSS-"),
    ("cohere2moe", {"leading_dense_block_count": 1}, "interleaved", "SSSS-SSS"),
    ("smallthinker", WINDOW, "half", "-SSS-SSS"),
    ("ricursive", {}, "half", "SSSS-SSS"),
    ("beam exaone-moe kolibri1 maion-coder maple", PATTERN, "half", "S-SSS-SS"),
    ("flint ricursive", {"attention.rope_pattern": [False, True] * 4}, "half", "-S-S-S-S"),
    ("mllama", {"attention.cross_attention_layers": [3, 6]}, "interleaved", "SSS-SS-S"),
    ("glm4moe", {"nextn_predict_layers": 8}, "half", "SSSSSSSS"),
]


@pytest.mark.parametrize(
    ("names", "keys", "layout", "wanted"), LAYERS, ids=[row[0].split()[0] for row in LAYERS]
)
def test_layout_and_layers(model, names, keys, layout, wanted):
    letters = {(500, "linear"): "S", (500, "default"): "U", (1e4, "default"): "L"}
    for name in names.split():
        layers = ["-"] * 8
        for found in ropes(model(name, {"rope.freq_base": 500.0, **LINEAR, **keys})):
            assert found["layout"] == layout, name
            for layer in found["layers"]:
                layers[layer] = letters[picked(found, "theta scaling")]
        assert "".join(layers) == wanted, name


@pytest.mark.parametrize(
    ("names", "reason"),
    [
        (
            "arwkv7 bert glm5-next gpt2 inkling2 inkling2_loop jamba jina-bert-v2 kimi-k3 "
            "kimi-k31 kimi-linear kokoro mamba mamba2 metis16 nemotron_h nemotron_h_moe "
            "nemotron_h_omni rwkv6 rwkv6qwen2 rwkv7 starcoder t5 t5encoder wavtokenizer-dec",
            "has no rotation",
        ),
        ("deepseek4 deepseek41", "output back"),
        ("sensenova_u1", "three slices"),
        ("gptj", "cannot load"),
    ],
)
def test_refused_by_name_even_with_a_layout(model, names, reason):
    for name in names.split():
        assert reason in refusal(model(name), "--layout", "half"), name


@pytest.mark.parametrize(
    ("architecture", "multiplier", "softmax_gain"),
    [
        *[
            (name, 0.1, 1 + 0.1 * math.log(40))
            for name in ["deepseek32", "glm-dsa", "mistral4", "xing4_0"]
        ],
        ("mistral-large4", 1.0, 1),
    ],
)
def test_mla_moves_the_yarn_gain_to_the_softmax(model, architecture, multiplier, softmax_gain):
    keys = MLA | yarn(40.0, 4096) | {"rope.scaling.yarn_log_multiplier": multiplier}
    found = rope(model(architecture, keys))
    assert found["attention_factor"] == pytest.approx(1)
    assert found["softmax_scale"] == pytest.approx(softmax_gain**2 / math.sqrt(192))


def test_sliding_layers_have_their_own_widths(model):
    def shapes(architecture, keys, tensors=()):
        found = ropes(model(architecture, WINDOW | PATTERN | keys, tensors))
        return [picked(each, "head_dim rotary_dim rotary_offset q_heads") for each in found]

    keys = {"attention.head_count": [8, 4, 8, 8] * 2, "attention.key_length": 128}
    widths = {"rope.dimension_count": 32, "rope.dimension_count_swa": 128}
    assert shapes("laguna", keys | widths) == [(128, 32, 0, 4), (128, 128, 0, 8)]
    assert shapes("step35", keys) == [(128, 64, 0, 4), (128, 128, 0, 8)]
    assert shapes("spark2_5", widths) == [(128, 32, 0, 4), (128, 128, 0, 4)]
    keys = MLA | {"attention.key_length_swa": 1088, "attention.key_length_mla_swa": 256}
    assert shapes("dots3note", keys) == [(192, 64, 128, 4), (256, 64, 192, 4)]


def test_the_first_layer_sets_the_width_of_all_heads(model):
    found = ropes(model("deci", {"attention.head_count": [4, 2] * 4}))
    assert sorted(picked(each, "q_heads head_dim") for each in found) == [(2, 128), (4, 128)]


def test_step35_pads_its_divisors(model):
    full, sliding = ropes(model("step35", PATTERN, {"rope_freqs": [2] * 32 + [1] * 32}))
    assert full["inv_freq"] == pytest.approx(1e4 ** -(np.arange(32) / 32) / 2)
    assert sliding["inv_freq"][0] == 1


def test_values_that_llama_cpp_forces_or_derives(model):
    found = rope(model("deepseek2-ocr", {"rope.dimension_count": 0}))
    assert picked(found, "layout rotary_dim") == ("half", 128)
    assert picked(rope(model("cogvlm", {"rope.freq_base": 1e4})), "layout theta") == ("half", 1e4)
    found = rope(model("hunyuan-dense", {"rope.scaling.alpha": 50.0}))
    assert found["inv_freq"][1] == pytest.approx((1e4 * 50 ** (128 / 126)) ** (-1 / 64))
    wanted = ropes(model("qwen2", yarn(16.0, 8192)), "--beta-fast", 8)
    keys = yarn(16.0, 8192) | {"rope.scaling.yarn_attn_factor": 1.0}
    assert_same_rotation(ropes(model("grok", keys)), wanted)
    found = rope(model("muse-spark", PATTERN | {"rope.freq_base_swa": 500.0}))
    assert picked(found, "layout theta layers") == ("interleaved", 500, [0, 2, 3, 4, 6, 7])
    assert rope(model("muse-glimmer"))["layers"] == [0, 1, 2, 4, 5, 6]


GEMMA3 = WINDOW | {"attention.key_length": 256}
GPT_OSS = {
    "attention.key_length": 64,
    "rope.freq_base": 15e4,
    "rope.scaling.factor": 32.0,
    "rope.scaling.original_context_length": 4096,
}


@pytest.mark.parametrize(
    ("preset", "architecture", "keys"),
    [
        ("gemma-3-4b", "gemma3", GEMMA3 | {"context_length": 131072, "mm.tokens_per_image": 256}),
        ("gemma-3-4b", "gemma3", GEMMA3 | {"block_count": 34, "vision.attention.head_count": 16}),
        (
            "gemma-3-4b",
            "gemma3",
            GEMMA3 | {"block_count": 34, "rope.freq_base": 1e6, "rope.local.freq_base": 1e4},
        ),
        ("gemma-3-4b", "gemma3", GEMMA3 | {"block_count": 34, "attention.sliding_window": 0}),
        ("gpt-oss-20b", "gptoss", GPT_OSS),
        ("qwen2-vl-2b", "qwen25vl", {"rope.freq_base": 1e6, "rope.mrope_section": [16, 24, 24]}),
    ],
)
def test_ollama_files_agree_with_the_config(model, preset, architecture, keys):
    assert_same_rotation(ropes(model(architecture, keys)), ropes(preset))


MISTRAL = {
    "rope.scaling.beta_fast": 16.0,
    "rope.scaling.mscale": 1.0,
    "rope.scaling.mscale_all_dim": 1.0,
    "rope.scaling_beta": 0.1,
}
UNSET = {
    "attention.head_count_kv": 0,
    "attention.key_length": 0,
    "rope.scaling.factor": 0.0,
    "rope.scaling.type": "default",
    "rope.scaling.yarn_beta_fast": 0.0,
}
LAGUNA = {
    "attention.layer_types": [1, 0, 1, 1] * 2,
    "rope.swa.freq_base": 500.0,
    "rope.swa.dimension_count": 64,
    "rope.swa.partial_rotary_factor": 0.5,
    "rope.swa.scaling.type": "linear",
    "rope.swa.scaling.factor": 1.0,
}
GAIN = {"rope.scaling.attn_factor": 1 + 0.1 * math.log(8)}
SLIDING_500 = {"rope.freq_base_swa": 500.0}


@pytest.mark.parametrize(
    ("architecture", "keys", "usual_architecture", "usual_keys"),
    [
        (
            "gemma3",
            GEMMA3 | {"rope.global.freq_base": 2e6, "rope.local.freq_base": 500.0},
            "gemma3",
            GEMMA3 | SLIDING_500 | {"rope.freq_base": 2e6},
        ),
        (
            "gemma3n",
            {"head_dim": 256, "rope.freq_base_local": 500.0},
            "gemma3n",
            SLIDING_500 | {"attention.key_length": 256, "rope.freq_base": 1e6},
        ),
        (
            "mistral3",
            yarn(8.0, 1024) | MISTRAL,
            "mistral3",
            yarn(8.0, 1024)
            | {"rope.scaling.yarn_beta_fast": 16.0, "rope.scaling.yarn_log_multiplier": 1.0},
        ),
        ("mistral3", UNSET, "mistral3", {}),
        (
            "laguna",
            WINDOW | PATTERN | LAGUNA | yarn(8.0, 1024) | GAIN,
            "laguna",
            WINDOW | PATTERN | SLIDING_500 | yarn(8.0, 1024) | {"rope.dimension_count_swa": 64},
        ),
        ("olmo3", WINDOW | yarn(8.0, 1024) | GAIN, "olmo2", WINDOW | yarn(8.0, 1024)),
        (
            "glm4moelite",
            {
                "attention.key_length": 192,
                "attention.key_length_mla": 576,
                "rope.dimension_count": 64,
            },
            "deepseek2",
            MLA,
        ),
        (
            "glmocr",
            {"rope.mrope_section": [24, 20, 20], "rope.partial_rotary_factor": 1.0},
            "glm4",
            SECTIONS,
        ),
        ("qwen3vl", {}, "qwen3vl", SECTIONS),
        (
            "qwen35",
            SECTIONS | {"mrope_sections": [24, 20, 20], "rope.mrope_interleaved": True},
            "qwen35",
            SECTIONS,
        ),
        (
            "llama",
            {"attention.head_dim": 96, "attention.key_length": 96, "rope.dimension_count": 128},
            "llama",
            {"attention.key_length": 96},
        ),
        ("deepseekocr", {}, "deepseek2-ocr", {}),
        ("nomic-bert", {}, "nomic-bert", {"rope.freq_base": 1000.0}),
    ],
)
def test_ollama_files_agree_with_those_of_llama_cpp(
    model, architecture, keys, usual_architecture, usual_keys
):
    assert ropes(model(architecture, keys)) == ropes(model(usual_architecture, usual_keys))


def test_only_ollama_leaves_out_the_scaling_of_a_large_gemma3(model):
    keys = GEMMA3 | {"context_length": 131072, "rope.freq_base": 1e6}
    assert ropes(model("gemma3", keys))[0]["scaling"] == "default"


def test_ollama_writes_empty_longrope_tensors_for_an_unscaled_phi3(model):
    tensors = {"rope_factors_long": [], "rope_factors_short": []}
    assert rope(model("phi3", {}, tensors))["scaling"] == "default"


def test_a_gain_on_which_config_and_engine_disagree_needs_a_flag(model):
    path = model("laguna", yarn(8.0, 1024) | {"rope.scaling.attn_factor": 1.0})
    assert "--attention-factor" in refusal(path)
    assert rope(path, "--attention-factor", 1)["attention_factor"] == 1


def test_a_scaling_whose_type_ollama_lost(model):
    keys = MLA | yarn(40.0, 4096) | {"rope.scaling.yarn_log_multiplier": 0.1}
    lost = {"rope.scaling.type": ""}
    assert rope(model("deepseek2", keys | lost)) == rope(model("deepseek2", keys))
    assert "give --scaling" in refusal(model("mistral3", yarn(8.0, 1024) | lost))
