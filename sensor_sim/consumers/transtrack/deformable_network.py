"""The network of the TransTrack paper: Deformable DETR with two frames' features and a second decoder."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from sensor_sim.consumers.acceleration import speed_up
from sensor_sim.consumers.macs import (
    attention_activations,
    attention_macs,
    encoder_layer_activations,
    resnet_activations,
    resnet_macs,
)
from sensor_sim.consumers.networks import rename_timm_key
from sensor_sim.consumers.runtime import Runtime
from sensor_sim.consumers.transtrack.deformable_layers import (
    FEED_FORWARD_WIDTH,
    LEVELS,
    WIDTH,
    BoxHead,
    DecoderLayer,
    EncoderLayer,
    Shapes,
    deformable_layer_macs,
)
from sensor_sim.consumers.transtrack.method import Objects, TrackingNetwork
from sensor_sim.consumers.transtrack.positions import cell_points, sine_embedding, to_tokens
from sensor_sim.errors import InputError

LAYERS = 6
_STRIDES = (8, 16, 32, 64)
_AUTHORS_BACKBONE = "backbone.0.body."
_TRACK_DECODER = "transformer.decoder_track."
_BOX_HEADS, _BOX_HEADS_AGAIN = "bbox_embed.", "transformer.decoder.bbox_embed."


def _cell_counts(height: int, width: int) -> list[int]:
    """Of each level's feature map."""
    return [math.ceil(height / stride) * math.ceil(width / stride) for stride in _STRIDES]


def _stack(layer: type[nn.Module]) -> nn.Module:
    return nn.ModuleDict({"layers": nn.ModuleList(layer() for _ in range(LAYERS))})


def _projection(channels: int, **geometry: Any) -> nn.Module:
    return nn.Sequential(nn.Conv2d(channels, WIDTH, **geometry), nn.GroupNorm(32, WIDTH))


def _flatten(maps: list[Tensor]) -> tuple[Tensor, Shapes]:
    return torch.cat([to_tokens(level) for level in maps], 1), [(m.shape[2], m.shape[3]) for m in maps]


class _Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.level_embed = nn.Parameter(torch.empty(LEVELS, WIDTH))
        self.reference_points = nn.Linear(WIDTH, 2)
        self.encoder: Any = _stack(EncoderLayer)
        self.decoder: Any = _stack(DecoderLayer)
        self.decoder_track: Any = _stack(DecoderLayer)


class DeformableNetwork(TrackingNetwork):
    """Outside the backbone, attribute names are those of the authors' checkpoint."""

    def __init__(self, slots: int, classes: int, runtime: Runtime) -> None:
        from transformers import ResNetBackbone, ResNetConfig

        super().__init__()
        self.runtime, self.classes = runtime, classes
        resnet = ResNetBackbone(ResNetConfig(out_features=["stage2", "stage3", "stage4"]))
        self.backbone: Any = nn.ModuleDict({"model": resnet})
        self.input_proj = nn.ModuleList(_projection(channels, kernel_size=1) for channels in resnet.channels)
        self.input_proj.append(_projection(resnet.channels[-1], kernel_size=3, stride=2, padding=1))
        self.combine = nn.Conv2d(2 * WIDTH, WIDTH, 1)
        self.query_embed = nn.Embedding(slots, 2 * WIDTH)
        self.transformer = _Transformer()
        self.class_embed = nn.ModuleList(nn.Linear(WIDTH, classes) for _ in range(LAYERS))
        self.bbox_embed = nn.ModuleList(BoxHead() for _ in range(LAYERS))

    def embed(self, pixels: Tensor) -> list[Tensor]:
        maps = self.backbone.model(pixels).feature_maps
        with self.runtime.autocast():
            levels = zip(self.input_proj, [*maps, maps[-1]], strict=True)
            return [project(level) for project, level in levels]

    def fuse(self, current: list[Tensor], previous: list[Tensor]) -> list[Tensor]:
        with self.runtime.autocast():
            combined = [self.combine(torch.cat(pair, 1)) for pair in zip(current, previous, strict=True)]
        tokens, shapes = _flatten([level.float() for level in combined])
        centres = [cell_points(*shape, 0.5, tokens.device) for shape in shapes]
        levels = zip(centres, self.transformer.level_embed, strict=True)
        positions = torch.cat([sine_embedding(points, WIDTH) + level for points, level in levels])
        with self.runtime.autocast():
            for layer in self.transformer.encoder.layers:
                tokens = layer(tokens, positions, torch.cat(centres)[None], shapes)
        parts = tokens.mT.split([len(points) for points in centres], 2)
        return [part.unflatten(2, shape) for part, shape in zip(parts, shapes, strict=True)]

    def detect(self, memory: list[Tensor]) -> Objects:
        tokens, shapes = _flatten(memory)
        starts, features = self.query_embed.weight.expand(len(tokens), -1, -1).split(WIDTH, -1)
        references = self.transformer.reference_points(starts).sigmoid()
        for layer, box_head in zip(self.transformer.decoder.layers, self.bbox_embed, strict=True):
            with self.runtime.autocast():
                features = layer(features, references, tokens, shapes)
            references = box_head(features, references)
        return Objects(features, references, self.class_embed[-1](features).sigmoid())

    def track(self, memory: list[Tensor], previous: Objects) -> Tensor:
        tokens, shapes = _flatten(memory)
        features = previous.features
        with self.runtime.autocast():
            for layer in self.transformer.decoder_track.layers:
                features = layer(features, previous.boxes, tokens, shapes)
        return self.bbox_embed[-1](features, previous.boxes)

    def macs(self, height: int, width: int, with_track_decoder: bool) -> int:
        """Of one frame. The previous frame's projections are kept, not computed again."""
        cells = _cell_counts(height, width)
        tokens, slots = sum(cells), self.query_embed.num_embeddings
        projections = sum(
            count * projection.get_parameter("0.weight").numel()
            for count, projection in zip(cells, self.input_proj, strict=True)
        )
        encoder = tokens * self.combine.weight.numel() + LAYERS * deformable_layer_macs(tokens, tokens)
        decoder = LAYERS * (attention_macs(slots, slots, WIDTH) + deformable_layer_macs(slots, tokens))
        box_head = slots * WIDTH * (2 * WIDTH + 4)
        detection = decoder + LAYERS * box_head + slots * WIDTH * (2 + self.classes)
        backbone, _ = resnet_macs(self.backbone.model.config.to_dict(), height, width)
        return backbone + projections + encoder + detection + with_track_decoder * (decoder + box_head)

    def activation_bytes(self, height: int, width: int, with_track_decoder: bool) -> list[int]:
        """Deformable attention is taken to move as much as dense attention that keeps no scores."""
        tokens = sum(_cell_counts(height, width))
        slots, hidden = self.query_embed.num_embeddings, FEED_FORWARD_WIDTH
        decoder = attention_activations(slots, slots, WIDTH) + encoder_layer_activations(
            slots, tokens, WIDTH, hidden
        )
        return [
            *resnet_activations(self.backbone.model.config.to_dict(), height, width),
            *LAYERS * encoder_layer_activations(tokens, tokens, WIDTH, hidden),
            *LAYERS * (1 + with_track_decoder) * decoder,
        ]


def weight_count(tensors: dict[str, Tensor], with_track_decoder: bool) -> int:
    """Of the authors' tensors that are used. The box heads are stored twice, and count once."""
    unused = (_BOX_HEADS_AGAIN,) if with_track_decoder else (_BOX_HEADS_AGAIN, _TRACK_DECODER)
    return sum(tensor.numel() for name, tensor in tensors.items() if not name.startswith(unused))


def load_deformable(tensors: dict[str, Tensor], path: Path, runtime: Runtime) -> DeformableNetwork:
    """Build the network from tensors under the authors' names. All must fit, and none be missing."""

    def refuse(reason: str) -> InputError:
        return InputError(f"consumer.model: {path} is not a TransTrack checkpoint as released: {reason}.")

    # The copy of the box heads under the decoder is the only sign of training with box refinement.
    for name in "query_embed.weight", "class_embed.0.weight", f"{_BOX_HEADS_AGAIN}0.layers.0.weight":
        if name not in tensors or tensors[name].ndim != 2:
            raise refuse(f"it lacks '{name}'")
    with torch.device("meta"):
        network = DeformableNetwork(
            len(tensors["query_embed.weight"]), len(tensors["class_embed.0.weight"]), runtime
        )
    wanted = {name: t.shape for name, t in network.state_dict().items() if t.is_floating_point()}
    state: dict[str, Tensor] = {}
    for name, tensor in tensors.items():
        ours = rename_timm_key(name.replace(_AUTHORS_BACKBONE, "backbone.model."))
        ours = ours.replace(_BOX_HEADS_AGAIN, _BOX_HEADS)
        if wanted.get(ours) != tensor.shape:
            raise refuse(f"'{name}' of shape {list(tensor.shape)} has no place in the network")
        if not tensor.isfinite().all():
            raise refuse(f"'{name}' holds values that are not finite")
        if ours in state and not torch.equal(state[ours], tensor.float()):
            raise refuse(f"its two copies of '{ours}' differ")
        state[ours] = tensor.float()
    if missing := sorted(wanted.keys() - state.keys()):
        raise refuse(f"it lacks {len(missing)} tensors, such as '{missing[0]}'")
    network.load_state_dict(state, strict=False, assign=True)  # batch norms' step counters are not stored
    speed_up(network.backbone, runtime)
    return network.to(runtime.device).eval()
