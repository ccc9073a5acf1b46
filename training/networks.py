"""The two networks. Both read a frozen vector and a few features for each word piece."""

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from nymgate_sidecar.model import LABELS
from nymgate_sidecar.model.encoder import FEATURES
from training.build_vocabulary import BASE_MODEL
from training.workspace import Workspace

WIDTH, HEADS, POSITIONS = 384, 12, 160
READER_LAYERS = 8
OPENING_PIECE = 101  # [CLS]
SKIMMER_WIDTH, SKIMMER_DILATIONS = 192, (1, 2, 4, 8, 2, 1)


class Skimmer(nn.Module):
    """Dilated convolutions: about a twentieth of the reader's cost."""

    def __init__(self) -> None:
        super().__init__()
        width = SKIMMER_WIDTH
        self.meanings = nn.Linear(WIDTH, width)
        self.features = nn.Linear(FEATURES, width)
        self.mix = nn.Linear(width, width)
        self.convolutions = nn.ModuleList(nn.Linear(3 * width, width) for _ in SKIMMER_DILATIONS)
        self.head = nn.Linear(width, len(LABELS))

    def forward(self, meanings: Tensor, features: Tensor, positions: Tensor) -> Tensor:
        state = self.mix(F.relu(self.meanings(meanings) * 4 + self.features(features)))
        for step, layer in zip(SKIMMER_DILATIONS, self.convolutions, strict=True):
            padded = F.pad(state * (positions > 0)[..., None], (0, 0, step, step))
            near = torch.cat([padded[:, : -2 * step], state, padded[:, 2 * step :]], dim=-1)
            state = state + F.relu(layer(near))
        return self.head(state)


class ReaderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Linear(WIDTH, 3 * WIDTH)
        self.merge = nn.Linear(WIDTH, WIDTH)
        self.first_norm = nn.LayerNorm(WIDTH, 1e-12)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(4 * WIDTH, WIDTH)
        self.second_norm = nn.LayerNorm(WIDTH, 1e-12)

    def forward(self, state: Tensor, mask: Tensor) -> Tensor:
        heads = self.attention(state).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Spelt out in full precision, since PyTorch's fused attention trains slowly on a CPU.
        with torch.autocast("cpu", enabled=False):
            query, key, value = heads.float()
            affinity = query @ key.mT / key.shape[-1] ** 0.5
            attended = affinity.masked_fill(~mask[:, None], -1e4).softmax(-1) @ value
        state = self.first_norm(state + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.second_norm(state + self.narrow(F.gelu(self.widen(state))))


class Reader(nn.Module):
    """The base model's lower layers, with our features added to its embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.zeros(POSITIONS, WIDTH))
        # The base model expects a marker before its input.
        self.opening = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.features = nn.Linear(FEATURES, 128)
        self.features_out = nn.Linear(128, WIDTH)
        self.norm = nn.LayerNorm(WIDTH, 1e-12)
        self.layers = nn.ModuleList(ReaderLayer() for _ in range(READER_LAYERS))
        self.head = nn.Linear(WIDTH, len(LABELS))

    def forward(self, meanings: Tensor, features: Tensor, positions: Tensor) -> Tensor:
        state = meanings + self.features_out(F.relu(self.features(features))) * 0.1
        state = torch.cat([self.opening.expand(len(state), 1, -1), state], dim=1)
        positions = F.pad(positions, (1, 0))
        state = self.norm(state + self.positions[positions])
        # A row attends to its own window and to the marker, which windows can therefore share.
        window = (positions == 1).cumsum(dim=1).where(positions > 0, -1)
        window[:, 0] = 0
        mask = (window[:, None] == window[..., None]) | (window[:, None] == 0)
        for layer in self.layers:
            state = layer(state, mask)
        return self.head(state[:, 1:])


def pretrained_reader(workspace: Workspace) -> Reader:
    base = load_file(hf_hub_download(BASE_MODEL, "model.safetensors"))
    centre = torch.from_numpy(np.load(workspace / "centre.npy"))
    segment = base["embeddings.token_type_embeddings.weight"][0]
    weights = {
        "positions": base["embeddings.position_embeddings.weight"][:POSITIONS] + segment + centre,
        "opening": (base["embeddings.word_embeddings.weight"][OPENING_PIECE] - centre)[None, None],
    }
    names = {
        "merge": "attention.output.dense",
        "first_norm": "attention.output.LayerNorm",
        "widen": "intermediate.dense",
        "narrow": "output.dense",
        "second_norm": "output.LayerNorm",
    }
    for kind in ("weight", "bias"):
        weights[f"norm.{kind}"] = base[f"embeddings.LayerNorm.{kind}"]
        for number in range(READER_LAYERS):
            ours, theirs = f"layers.{number}", f"encoder.layer.{number}"
            weights[f"{ours}.attention.{kind}"] = torch.cat(
                [
                    base[f"{theirs}.attention.self.{part}.{kind}"]
                    for part in ("query", "key", "value")
                ]
            )
            for our_name, their_name in names.items():
                weights[f"{ours}.{our_name}.{kind}"] = base[f"{theirs}.{their_name}.{kind}"]
    reader = Reader()
    reader.load_state_dict(weights, strict=False)
    nn.init.zeros_(reader.features_out.weight)
    return reader
