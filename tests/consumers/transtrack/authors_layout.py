"""Generated weights laid out as the TransTrack authors' checkpoint, and transformers' answer for them."""

import re
from copy import deepcopy

import torch
import transformers as hf
from torch import nn

from tests.consumers.tiny_models import randomize

_RENAMES = [
    (r"^model\.backbone\.model\.", "backbone.0.body."),
    (r"embedder\.embedder\.convolution", "conv1"),
    (r"embedder\.embedder\.normalization", "bn1"),
    (r"encoder\.stages\.(\d)\.layers", lambda found: f"layer{int(found[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda found: f"conv{int(found[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda found: f"bn{int(found[1]) + 1}"),
    (r"shortcut\.convolution", "downsample.0"),
    (r"shortcut\.normalization", "downsample.1"),
    (r"^model\.input_proj", "input_proj"),
    (r"^model\.query_position_embeddings", "query_embed"),
    (r"^model\.", "transformer."),
    (r"mlp\.fc", "linear"),
    (r"(encoder\.layers\.\d)\.self_attn_layer_norm", r"\1.norm1"),
    (r"(encoder\.layers\.\d)\.final_layer_norm", r"\1.norm2"),
    ("encoder_attn_layer_norm", "norm1"),
    ("self_attn_layer_norm", "norm2"),
    ("final_layer_norm", "norm3"),
    ("encoder_attn", "cross_attn"),
    (r"\.o_proj", ".out_proj"),
]


def generate(slots=500):
    """transformers' Deformable DETR with TransTrack's two additions, all weights random."""
    config = hf.DeformableDetrConfig(
        backbone_config=hf.ResNetConfig(out_features=["stage2", "stage3", "stage4"]),
        num_queries=slots,
        num_labels=20,
        with_box_refine=True,
        tie_word_embeddings=False,
    )
    with torch.device("meta"):
        detr = hf.DeformableDetrForObjectDetection(config)
        detr.model.decoder_track = deepcopy(detr.model.decoder)
        detr.model.decoder_track.bbox_embed = None
        detr.combine = nn.Conv2d(512, 256, 1)
    detr.to_empty(device="cpu").eval().requires_grad_(False)
    detr.model.decoder.bbox_embed = detr.bbox_embed
    torch.manual_seed(0)
    randomize(detr)
    detr.model.query_position_embeddings.weight.normal_()
    return detr


def authors_tensors(detr):
    tensors = {}
    for name, tensor in detr.state_dict().items():
        for pattern, replacement in _RENAMES:
            name = re.sub(pattern, replacement, name)
        tensors[name] = tensor
    for name in [name for name in tensors if ".q_proj." in name]:
        thirds = [tensors.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        tensors[name.replace("q_proj.", "in_proj_")] = torch.cat(thirds)
    return tensors


def reference_pass(detr, frames, flip_shapes=True):
    """For each frame's pixels: detection boxes, class probabilities, and track boxes after the first."""
    model, results, last = detr.model, [], None
    for pixels in frames:
        maps = model.backbone.model(pixels).feature_maps
        own = [project(level) for project, level in zip(model.input_proj, [*maps, maps[-1]], strict=True)]
        before = last["maps"] if last else own
        levels = [detr.combine(torch.cat(pair, 1)) for pair in zip(own, before, strict=True)]
        shapes = [tuple(level.shape[2:]) for level in levels]
        geometry = {
            "spatial_shapes": torch.tensor(shapes).flip(1) if flip_shapes else torch.tensor(shapes),
            "spatial_shapes_list": shapes,
            "valid_ratios": torch.ones(1, 4, 2),
        }
        positions = [
            model.position_embedding(level.shape, "cpu", torch.float32) + embedding[:, None, None]
            for level, embedding in zip(levels, model.level_embed, strict=True)
        ]
        memory = model.encoder(
            inputs_embeds=_tokens(levels), spatial_position_embeddings=_tokens(positions), **geometry
        ).last_hidden_state
        starts, content = model.query_position_embeddings.weight[None].split(256, -1)
        found = model.decoder(
            content, memory, reference_points=model.reference_points(starts).sigmoid(), **geometry
        )
        features, boxes = found.last_hidden_state, found.intermediate_reference_points[:, -1]
        moved = None
        if last:
            followed = model.decoder_track(
                last["features"], memory, reference_points=last["boxes"], **geometry
            )
            moved = (detr.bbox_embed[-1](followed.last_hidden_state) + last["boxes"].logit(1e-5)).sigmoid()
        results.append((boxes, detr.class_embed[-1](features).sigmoid(), moved))
        last = {"maps": own, "features": features, "boxes": boxes}
    return results


def _tokens(levels):
    return torch.cat([level.flatten(2).transpose(1, 2) for level in levels], 1)
