"""Write the features that the `transformers` library gives made-up images, sounds and texts beside this file, as
transformer_features.safetensors.

It has them for ten models of the hub, and for a tiny model of each family with random weights, whose folders are
written too. Needs torch, transformers and safetensors.
"""

import copy
import json
import math
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from torch import Tensor

HERE = Path(__file__).parent
TEXTS: list[str] = json.loads((HERE / "texts.json").read_text())
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
HALVES = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
TINY = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}


def of_images(model: Any, pixel_statistics: dict[str, list[float]], **options: bool) -> Tensor:
    """Of the pixels that kernels-tests/reference_features.rs makes too."""
    image, channel, y, x = torch.meshgrid(*(torch.arange(size) for size in (2, 3, 75, 64)), indexing="ij")
    pixels = (x * (3 + channel) + y * (5 - image) + (x * y) % 23 * 4 + 40 * image) % 256
    mean, std = (torch.tensor(pixel_statistics[key]).view(3, 1, 1) for key in ("image_mean", "image_std"))
    return model.double().eval()((pixels.double() / 255 - mean) / std, **options).last_hidden_state[:, 0]


def of_texts(model: Any, tokenize: Any, prefix: str = "", first_token: bool = False, unit: bool = False) -> Tensor:
    states = [model.double().eval()(torch.tensor([tokenize(prefix + text)])).last_hidden_state[0] for text in TEXTS]
    pooled = torch.stack([tokens[0] if first_token else tokens.mean(0) for tokens in states])
    return torch.nn.functional.normalize(pooled) if unit else pooled


def of_sounds(model: Any) -> Tensor:
    """A sound that fills all positions goes through the encoder as it is. A short one is padded to a whole second."""
    extractor, features = transformers.WhisperFeatureExtractor(feature_size=model.config.num_mel_bins), []
    for length in (11_700, 320 * model.config.max_source_positions):
        i = torch.arange(length)
        samples = ((i * i // 1500 + 7 * (i % 31)) % 101 / 101 - 0.5).numpy()
        padded = 16_000 * math.ceil(length / 16_000)
        bands = extractor(samples, sampling_rate=16_000, max_length=padded, return_tensors="pt").input_features
        encoder = copy.deepcopy(model.encoder).double().eval()
        encoder.config.max_source_positions = tokens = padded // 320
        encoder.embed_positions = torch.nn.Embedding.from_pretrained(encoder.embed_positions.weight[:tokens])
        features.append(encoder(bands.double()).last_hidden_state[0, : math.ceil(length / 320)].mean(0))
    return torch.stack(features)


def saved(model: Any, name: str, files: dict[str, object]) -> Any:
    """Every weight is drawn anew, as many start at 0 or 1, where leaving them out would not show."""
    for parameter in model.parameters():
        parameter.add_(0.3 * torch.randn_like(parameter))
    model.save_pretrained(HERE / name)
    for file, content in files.items():
        (HERE / name / file).parent.mkdir(exist_ok=True)
        (HERE / name / file).write_text(json.dumps(content) + "\n")
    return model


def tiny_tokenizer() -> Any:
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    words = ["[UNK]", "[CLS]", "[SEP]", "it", "is", "bad", "fair", "good", "the", "my", "card", *letters, *".,?!:"]
    words += [f"##{letter}" for letter in letters]
    tokenizer = Tokenizer(models.WordPiece({word: i for i, word in enumerate(words)}, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    return tokenizer


def tiny_models() -> dict[str, Tensor]:
    expected = {}
    config = transformers.Dinov2Config(**TINY, image_size=56, patch_size=7, mlp_ratio=2)
    files: dict[str, object] = {"preprocessor_config.json": IMAGENET | {"crop_size": {"height": 21, "width": 21}}}
    expected["tiny_dinov2"] = of_images(saved(transformers.Dinov2Model(config), "tiny_dinov2", files), IMAGENET)

    config = transformers.ViTConfig(**TINY, image_size=24, patch_size=8, intermediate_size=20)
    vit = saved(transformers.ViTForImageClassification(config), "tiny_vit", {"preprocessor_config.json": HALVES}).vit
    expected["tiny_vit"] = of_images(vit, HALVES, interpolate_pos_encoding=True)

    tokenizer = tiny_tokenizer()
    sizes = {"vocab_size": tokenizer.get_vocab_size(), "max_position_embeddings": 128, "intermediate_size": 20}
    files = {"tokenizer.json": json.loads(tokenizer.to_str())}
    for name, is_varied in (("tiny_bert", False), ("tiny_bert_first_token", True)):
        if is_varied:
            steps = ("Transformer", "Pooling", "Normalize")
            files["modules.json"] = [{"type": f"sentence_transformers.models.{step}"} for step in steps]
            files["1_Pooling/config.json"] = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
            files["config_sentence_transformers.json"] = {"prompts": {"q": "my: "}, "default_prompt_name": "q"}
        bert = saved(transformers.BertModel(transformers.BertConfig(**TINY, **sizes)), name, files)
        prefix = "my: " if is_varied else ""
        expected[name] = of_texts(bert, lambda text: tokenizer.encode(text).ids, prefix, is_varied, is_varied)

    sizes = {"vocab_size": 4, "d_model": 16, "num_mel_bins": 20, "max_source_positions": 100, "max_target_positions": 2}
    for part, layers in (("encoder", 2), ("decoder", 1)):
        sizes |= {f"{part}_layers": layers, f"{part}_attention_heads": 2, f"{part}_ffn_dim": 20}
    sizes |= dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id", "decoder_start_token_id"], 0)
    whisper = transformers.WhisperModel(transformers.WhisperConfig(**sizes))
    expected["tiny_whisper"] = of_sounds(saved(whisper, "tiny_whisper", {}))
    return expected


def tiny_kin_of_bert() -> dict[str, Tensor]:
    """All but DistilBERT number their positions from 2, and pass over the token 1, so that token stands in no text."""
    torch.manual_seed(1)
    content = json.loads(tiny_tokenizer().to_str())
    vocabulary = content["model"]["vocab"]
    vocabulary |= {"[PAD]": 1, "[CLS]": len(vocabulary)}
    content["post_processor"]["cls"][1] = vocabulary["[CLS]"]
    tokenizer = Tokenizer.from_str(json.dumps(content))
    sizes = {"vocab_size": len(vocabulary), "max_position_embeddings": 130, "pad_token_id": 1}
    usual = TINY | sizes | {"intermediate_size": 20}
    kin = {
        "tiny_distilbert": transformers.DistilBertConfig(dim=16, n_layers=2, n_heads=2, hidden_dim=20, **sizes),
        "tiny_roberta": transformers.RobertaConfig(**usual, type_vocab_size=1),
        "tiny_xlm_roberta": transformers.XLMRobertaConfig(**usual, type_vocab_size=1),
        "tiny_mpnet": transformers.MPNetConfig(**usual),
    }
    files: dict[str, object] = {"tokenizer.json": content}
    built = {name: saved(transformers.AutoModel.from_config(config), name, files) for name, config in kin.items()}
    return {name: of_texts(model, lambda text: tokenizer.encode(text).ids) for name, model in built.items()}


def hub_models() -> dict[str, Tensor]:
    load = transformers.AutoModel.from_pretrained
    dino, vit = "facebook/dinov2-small", "google/vit-base-patch16-224"
    expected = {dino: of_images(load(dino), IMAGENET), vit: of_images(load(vit), HALVES, interpolate_pos_encoding=True)}
    for name, prefix, unit in (
        ("sentence-transformers/all-MiniLM-L6-v2", "", True),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "", False),
        ("intfloat/e5-small-v2", "query: ", True),
        ("sentence-transformers/all-mpnet-base-v2", "", True),
        ("distilbert/distilbert-base-uncased", "", False),
        ("FacebookAI/roberta-base", "", False),
        ("FacebookAI/xlm-roberta-base", "", False),
    ):
        tokenizer = Tokenizer.from_pretrained(name)
        tokenizer.no_padding()
        expected[name] = of_texts(load(name), lambda text, own=tokenizer: own.encode(text).ids, prefix, unit=unit)
    return expected | {"openai/whisper-tiny": of_sounds(load("openai/whisper-tiny"))}


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        expected = tiny_models() | tiny_kin_of_bert() | hub_models()
    features = {name: values.float().contiguous() for name, values in expected.items()}
    save_file(features, HERE / "transformer_features.safetensors")
