"""The base model's English word pieces, and beside them whole words of the other six languages.

A foreign word gets the vectors of the English words nearest to it in meaning, so the base model
reads "Straße" much as it reads "street".
"""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models, normalizers
from transformers import AutoModel, AutoTokenizer

from nymgate_sidecar.model.encoder import WHOLE_WORD
from nymgate_sidecar.model.lexicon import Lexicon
from training.workspace import Workspace

BASE_MODEL = "intfloat/e5-small-v2"
TRANSLATOR = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
FOREIGN_WORDS = 34_000
NEIGHBOURS, TEMPERATURE = 8, 0.02


def _foreign_words(workspace: Workspace, english: dict[str, int]) -> list[str]:
    """The commonest first. One that the base model knows has to be far commoner abroad."""
    lexicon, found = Lexicon(workspace / "model"), []
    for word in (workspace / "words.txt").read_text(encoding="utf-8").split("\n"):
        traits = lexicon.traits(word)
        lead = traits["other_frequency"] - traits["english_frequency"]
        is_name = max(traits["other_person"], traits["other_place"]) >= 9
        if lead >= (5 if word in english else 2) and not is_name:
            found.append(word)
    return found[:FOREIGN_WORDS]


@torch.no_grad()
def _meanings(words: list[str]) -> torch.Tensor:
    tokenizer = AutoTokenizer.from_pretrained(TRANSLATOR)
    model = AutoModel.from_pretrained(TRANSLATOR, dtype=torch.bfloat16)
    parts = []
    for start in range(0, len(words), 256):
        batch = tokenizer(words[start : start + 256], padding=True, return_tensors="pt")
        parts.append((model(**batch)[0].float() * batch["attention_mask"][..., None]).sum(dim=1))
    return torch.nn.functional.normalize(torch.cat(parts))


def _translated(words: list[str], english: dict[str, int], table: np.ndarray) -> np.ndarray:
    known = [piece for piece in english if piece.isascii() and piece.isalpha()]
    targets, vectors = _meanings(known), torch.from_numpy(table[[english[k] for k in known]])
    parts = []
    for meanings in _meanings(words).split(1000):
        likeness, nearest = (meanings @ targets.T).topk(NEIGHBOURS)
        parts.append(((likeness / TEMPERATURE).softmax(1)[..., None] * vectors[nearest]).sum(dim=1))
    return torch.cat(parts).numpy()


def _quantise(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Four bits a number, with a scale for each piece. The networks are trained on the result."""
    centre = vectors.mean(axis=0)
    scales = (vectors - centre).std(axis=1, keepdims=True) * 0.34
    levels = np.clip((vectors - centre) / scales + 7.5, 0, 15).round().astype(np.uint8)
    low, high = np.split(levels, 2, axis=1)
    return {"levels": low | high << 4, "scales": scales, "centre": centre}


def build_vocabulary(workspace: Workspace) -> None:
    vocabulary = Tokenizer.from_file(hf_hub_download(BASE_MODEL, "tokenizer.json")).get_vocab()
    english = {piece: row for piece, row in sorted(vocabulary.items()) if "[unused" not in piece}
    weights = load_file(hf_hub_download(BASE_MODEL, "model.safetensors"))
    table = weights["embeddings.word_embeddings.weight"]
    foreign = _foreign_words(workspace, english)

    pieces = [*english, *(WHOLE_WORD + word for word in foreign)]
    tokenizer = Tokenizer(models.WordPiece({piece: row for row, piece in enumerate(pieces)}))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFD(), normalizers.StripAccents()])
    tokenizer.save(str(workspace / "model/tokenizer.json"), pretty=False)
    vectors = [table[list(english.values())], _translated(foreign, english, table)]
    arrays = _quantise(np.concatenate(vectors))
    np.save(workspace / "centre.npy", arrays.pop("centre"))
    np.savez(workspace / "model/pieces.npz", **arrays)
