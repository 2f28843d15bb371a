"""Fixtures for the tests of loaders and encoders."""

import string

import pytest
from albums import COLOURS


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HASHBENCH_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("HASHBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "data"


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    """The folders of tiny encoders with random weights."""
    import torch
    import transformers as tf

    folder, letters = tmp_path_factory.mktemp("models"), string.ascii_lowercase
    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *COLOURS, *letters, *(f"##{c}" for c in letters)]
    tokenizer = tf.BertTokenizer(vocab={word: place for place, word in enumerate(words)})
    processor = tf.CLIPImageProcessor(size={"shortest_edge": 16}, crop_size=16)
    tower = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    text, vision = (
        tower | {"vocab_size": len(words), "max_position_embeddings": 24},
        tower | {"image_size": 16, "patch_size": 8},
    )
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "\u2581", *string.ascii_letters]
    keeps_case = tf.GemmaTokenizer(vocab={token: place for place, token in enumerate(tokens)}, merges=[])
    cannot_pad = tf.BertTokenizer(vocab=tokenizer.get_vocab(), pad_token=None)
    one_stage = {
        "num_encoder_blocks": 1,
        "depths": [1],
        "hidden_sizes": [8],
        "num_attention_heads": [1],
        "sr_ratios": [1],
    }
    made = {
        "clip": [
            tf.CLIPModel(
                tf.CLIPConfig(text_config=text | {"eos_token_id": 3}, vision_config=vision, projection_dim=12)
            ),
            tokenizer,
            processor,
        ],
        "vit": [tf.ViTForImageClassification(tf.ViTConfig(**vision)), processor],
        "bert": [tf.BertModel(tf.BertConfig(**text)), tokenizer],
        "ijepa": [tf.IJepaModel(tf.IJepaConfig(**vision)), processor],
        "mae": [tf.ViTMAEModel(tf.ViTMAEConfig(**vision | {"patch_size": 2})), processor],
        "segformer": [tf.SegformerModel(tf.SegformerConfig(**one_stage)), processor],
        "siglip2": [
            tf.SiglipModel(tf.SiglipConfig(text_config=text, vision_config=vision)),
            keeps_case,
            processor,
        ],
        "gpt2": [
            tf.GPT2Model(tf.GPT2Config(vocab_size=len(words), n_embd=16, n_layer=1, n_head=2)),
            cannot_pad,
        ],
    }
    for name, parts in made.items():
        for part in parts:
            part.save_pretrained(folder / name)
    return {name: str(folder / name) for name in made}
