"""Small transformers checkpoints with random weights, saved as users' own would be."""

import json

import numpy as np
import torch
import transformers as hf
from safetensors.torch import save_file

from sensor_sim.consumers import mobilenet

MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.25]
LABELS = ["tench, Tinca tinca", "person", "motorbike", "Traffic light"]
NAMES = {"id2label": dict(enumerate(LABELS))}
RESNET = {"embedding_size": 8, "hidden_sizes": [8, 16, 24, 32], "depths": [1, 2, 1, 1]}
DETR = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 48,
    "decoder_ffn_dim": 40,
    "num_queries": 12,
    **NAMES,
}
TRANSFORMER = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 48}
VIT = {**TRANSFORMER, "image_size": 32, "patch_size": 8, **NAMES}


def _backbone():
    return hf.ResNetConfig(**RESNET, out_features=["stage4"])


BUILDERS = {
    "vit": lambda: hf.ViTForImageClassification(hf.ViTConfig(**VIT)),
    "deit": lambda: hf.DeiTForImageClassification(hf.DeiTConfig(**VIT)),
    "resnet": lambda: hf.ResNetForImageClassification(hf.ResNetConfig(**RESNET, layer_type="basic", **NAMES)),
    "detr": lambda: hf.DetrForObjectDetection(hf.DetrConfig(backbone_config=_backbone(), **DETR)),
    "conditional_detr": lambda: hf.ConditionalDetrForObjectDetection(
        hf.ConditionalDetrConfig(backbone_config=_backbone(), **DETR)
    ),
    "deformable_detr": lambda: hf.DeformableDetrForObjectDetection(
        hf.DeformableDetrConfig(backbone_config=hf.ResNetConfig(**RESNET, out_indices=[2, 3, 4]), **DETR)
    ),
    "rt_detr": lambda: hf.RTDetrForObjectDetection(
        hf.RTDetrConfig(
            backbone_config=hf.RTDetrResNetConfig(**RESNET, out_indices=[2, 3, 4]),
            encoder_in_channels=[16, 24, 32],
            encoder_hidden_dim=32,
            decoder_in_channels=[32] * 3,
            **DETR,
        )
    ),
    "yolos": lambda: hf.YolosForObjectDetection(
        hf.YolosConfig(**TRANSFORMER, image_size=[32, 48], patch_size=8, num_detection_tokens=6, **NAMES)
    ),
}


def randomize(network):
    """Norms and biases are random too, or their mix-ups would not show."""
    for name, tensor in network.state_dict().items():
        if name.endswith("running_var") or (tensor.ndim == 1 and name.endswith("weight")):
            tensor.uniform_(0.7, 1.3)
        elif tensor.is_floating_point():
            tensor.normal_(0, 0.1 if tensor.ndim == 1 else tensor[0].numel() ** -0.5)


def save_tiny(architecture, folder, seed=0, dtype=torch.float32):
    """Return the model that was saved."""
    torch.manual_seed(seed)
    model = BUILDERS[architecture]().eval()
    randomize(model)
    model.to(dtype).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": MEAN, "image_std": STD}))
    return model.float()


def save_mobilenet(folder):
    """In timm's layout."""
    torch.manual_seed(0)
    network = mobilenet.MobileNet()
    network.classifier = torch.nn.Linear(1024, len(LABELS))
    randomize(network)
    save_file(network.state_dict(), folder / "model.safetensors")
    preprocessing = {"input_size": [3, 64, 64], "interpolation": "bicubic", "mean": MEAN, "std": STD}
    config = {"architecture": mobilenet.ARCHITECTURE, "num_classes": len(LABELS), "label_names": LABELS}
    (folder / "config.json").write_text(json.dumps(config | {"pretrained_cfg": preprocessing}))


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def normalized(image, mean=MEAN, std=STD):
    return torch.tensor((image / 255 - mean) / std, dtype=torch.float32).permute(2, 0, 1)[None]


def counted_macs(forward):
    """torch's own count. Its counter needs attention spelt out."""
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        forward()
    return counter.get_total_flops() // 2
