"""Cuts the base model's 250,000 cased word pieces to the case-folded ones that our languages use.

Folding gives "michael" the vector of "Michael", which is why lower-cased text costs little recall.
"""

import json
import math
from collections import Counter, defaultdict

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from tokenizers import Tokenizer, models

from nymgate_sidecar.model.words import fold
from training.workspace import Workspace

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PIECES = 60_000
# The commonest pieces of any script, so that text in other languages is not read as a run of names.
COMMONEST_PIECES = 14_000
MARKERS = ["<s>", "<pad>", "</s>", "<unk>"]


def _unigram(scores: dict[str, float]) -> models.Unigram:
    vocabulary = [(marker, 0.0) for marker in MARKERS] + list(scores.items())
    return models.Unigram(vocabulary, MARKERS.index("<unk>"))


def _most_used(scores: dict[str, float], words: list[str]) -> list[str]:
    """`words` are in order of frequency."""
    model, use = _unigram(scores), Counter()
    for rank, word in enumerate(words, 1):
        for token in model.tokenize("▁" + word):
            use[token.value] += rank**-0.8
    kept = [piece for piece in scores if piece[1:].isdigit() and piece[0] == "▁"]
    kept += [piece for piece in scores if len(piece) == 1 and piece < "\u3100"]
    kept += sorted(scores, key=scores.get, reverse=True)[:COMMONEST_PIECES]
    kept += [piece for piece, _ in use.most_common()]
    return [piece for piece in dict.fromkeys(kept) if piece in scores][:PIECES]


def _quantise(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """Four bits a number, with a scale for each piece. The networks are trained on the result."""
    centre = vectors.mean(axis=0)
    scales = (vectors - centre).std(axis=1, keepdims=True) * 0.34
    levels = np.clip((vectors - centre) / scales + 7.5, 0, 15).round().astype(np.uint8)
    low, high = np.split(levels, 2, axis=1)
    return {"levels": low | high << 4, "scales": scales, "centre": centre}


def build_vocabulary(workspace: Workspace) -> None:
    with open(hf_hub_download(BASE_MODEL, "tokenizer.json"), encoding="utf-8") as file:
        cased = json.load(file)["model"]["vocab"]
    weights = load_file(hf_hub_download(BASE_MODEL, "model.safetensors"))
    table = weights["embeddings.word_embeddings.weight"]

    variants = defaultdict(dict)
    for row, (piece, score) in enumerate(cased):
        if score < 0:
            variants[fold(piece)][row] = math.exp(score)
    scores = {piece: round(math.log(sum(rows.values())), 2) for piece, rows in variants.items()}
    words = (workspace / "words.txt").read_text(encoding="utf-8").split("\n")
    pieces = _most_used(scores, words)

    vectors = [table[row] for row in range(len(MARKERS))] + [
        np.average(table[list(variants[piece])], axis=0, weights=list(variants[piece].values()))
        for piece in pieces
    ]
    tokenizer = Tokenizer(_unigram({piece: scores[piece] for piece in pieces}))
    tokenizer.save(str(workspace / "model/tokenizer.json"), pretty=False)
    arrays = _quantise(np.array(vectors, np.float32))
    np.save(workspace / "centre.npy", arrays.pop("centre"))
    np.savez(workspace / "model/pieces.npz", **arrays)
