"""Multiply-accumulates and activations of the networks, from their configurations alone.

Convolutions, linear layers and both products of attention count; norms, ReLUs and softmax do not.
Activations are the input and output of each such layer, at one byte a value. Attention keeps no scores.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.modules.module import register_module_forward_hook
from torch.utils.flop_counter import FlopCounterMode

Config = Mapping[str, Any]


class Cost(NamedTuple):
    macs: int
    activation_bytes: list[int]


def attention_macs(queries: int, keys: int, width: int) -> int:
    """Four projections, the scores and the weighted sum."""
    return 2 * (queries + keys) * width**2 + 2 * queries * keys * width


def encoder_layer_macs(queries: int, keys: int, width: int, hidden: int) -> int:
    """Attention, then a feed-forward network on each query."""
    return attention_macs(queries, keys, width) + 2 * queries * width * hidden


def attention_activations(queries: int, keys: int, width: int) -> list[int]:
    return [2 * tokens * width for tokens in (queries, keys, keys, queries + keys, queries)]


def encoder_layer_activations(queries: int, keys: int, width: int, hidden: int) -> list[int]:
    return attention_activations(queries, keys, width) + 2 * [queries * (width + hidden)]


def vit_activations(config: Config, patches: int) -> list[int]:
    width, hidden, tokens = config["hidden_size"], config["intermediate_size"], patches + 1
    return [
        patches * (3 * config["patch_size"] ** 2 + width),
        *(config["num_hidden_layers"] - 1) * encoder_layer_activations(tokens, tokens, width, hidden),
        *encoder_layer_activations(1, tokens, width, hidden),
    ]


def vit_macs(config: Config, patches: int) -> int:
    """Up to the class token's features, with so many patches kept. The last layer updates no other token."""
    width, hidden, tokens = config["hidden_size"], config["intermediate_size"], patches + 1
    embedding = patches * 3 * config["patch_size"] ** 2 * width
    inner_layers = (config["num_hidden_layers"] - 1) * encoder_layer_macs(tokens, tokens, width, hidden)
    return embedding + inner_layers + encoder_layer_macs(1, tokens, width, hidden)


def resnet_macs(config: Config, height: int, width: int) -> tuple[int, int]:
    """A ResNet up to its last feature map, and the number of places in that map."""
    layers = list(_resnet_convolutions(config, height, width))
    macs = sum(layer.taps * layer.inputs * layer.outputs * layer.places_out for layer in layers)
    return macs, layers[-1].places_out


def resnet_activations(config: Config, height: int, width: int) -> list[int]:
    layers = _resnet_convolutions(config, height, width)
    return [layer.places_in * layer.inputs + layer.places_out * layer.outputs for layer in layers]


class _Convolution(NamedTuple):
    taps: int
    inputs: int
    outputs: int
    places_in: int
    places_out: int


def _resnet_convolutions(config: Config, height: int, width: int) -> Iterator[_Convolution]:
    def places(stride: int) -> int:
        return math.ceil(height / stride) * math.ceil(width / stride)

    channels, stride = config["embedding_size"], 4
    yield _Convolution(7 * 7, 3, channels, places(1), places(2))
    for stage, (depth, outputs) in enumerate(zip(config["depths"], config["hidden_sizes"], strict=True)):
        for block in range(depth):
            halves = block == 0 and (stage > 0 or config.get("downsample_in_first_stage", False))
            before = places(stride)
            stride *= 2 if halves else 1
            after = places(stride)
            if halves or channels != outputs:
                yield _Convolution(1, channels, outputs, before, after)
            if config["layer_type"] == "basic":
                yield _Convolution(9, channels, outputs, before, after)
                yield _Convolution(9, outputs, outputs, after, after)
            else:
                narrow, middle = outputs // 4, after if config.get("downsample_in_bottleneck") else before
                yield _Convolution(1, channels, narrow, before, middle)
                yield _Convolution(9, narrow, narrow, middle, after)
                yield _Convolution(1, narrow, outputs, after, after)
            channels = outputs


def detr_decoder_macs(config: Config, queries: int, tokens: int) -> int:
    """DETR's decoder over so many encoder tokens, without the heads."""
    width = config["d_model"]
    layer = attention_macs(queries, queries, width)
    layer += encoder_layer_macs(queries, tokens, width, config["decoder_ffn_dim"])
    return config["decoder_layers"] * layer


def detr_macs(config: Config, backbone: Config, classes: int, height: int, width: int) -> int:
    """All of DETR on a ResNet backbone."""
    total, tokens = resnet_macs(backbone, height, width)
    features, queries = config["d_model"], config["num_queries"]
    total += tokens * backbone["hidden_sizes"][-1] * features
    total += config["encoder_layers"] * encoder_layer_macs(
        tokens, tokens, features, config["encoder_ffn_dim"]
    )
    heads = queries * features * (classes + 1 + 2 * features + 4)
    return total + detr_decoder_macs(config, queries, tokens) + heads


def detr_decoder_activations(config: Config, tokens: int) -> list[int]:
    queries, width = config["num_queries"], config["d_model"]
    layer = attention_activations(queries, queries, width)
    layer += encoder_layer_activations(queries, tokens, width, config["decoder_ffn_dim"])
    return config["decoder_layers"] * layer


def detr_activations(config: Config, backbone: Config, height: int, width: int) -> list[int]:
    (_, tokens), features = resnet_macs(backbone, height, width), config["d_model"]
    encoder_layer = encoder_layer_activations(tokens, tokens, features, config["encoder_ffn_dim"])
    return [
        *resnet_activations(backbone, height, width),
        tokens * (backbone["hidden_sizes"][-1] + features),
        *config["encoder_layers"] * encoder_layer,
        *detr_decoder_activations(config, tokens),
    ]


def measure(forward: Callable[[], object]) -> Cost:
    """Count by running, for networks that have no formula here."""
    activations = []

    def note(layer: nn.Module, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            activations.append(inputs[0].numel() + output.numel())

    with register_module_forward_hook(note):
        return Cost(count_macs(forward), activations)


def count_macs(network: Callable[..., object], *inputs: Any, **named_inputs: Any) -> int:
    """The MACs of a torch module or function, found by running it once on these inputs."""
    aten = torch.ops.aten
    vector_products = {
        aten.mv: lambda matrix, *_, **__: 2 * matrix.numel(),
        aten.addmv: lambda _, matrix, *__, **___: 2 * matrix.numel(),
        aten.dot: lambda vector, *_, **__: 2 * vector.numel(),
    }
    with (
        _unfused(),
        FlopCounterMode(display=False, custom_mapping=vector_products) as counter,
        torch.no_grad(),
    ):
        network(*inputs, **named_inputs)
    return counter.get_total_flops() // 2


@contextmanager
def _unfused() -> Iterator[None]:
    """The counter does not see inside fused attention and recurrent layers."""
    backends: Any = torch.backends
    before = backends.mha.get_fastpath_enabled(), backends.mkldnn.enabled, backends.cudnn.enabled
    backends.mha.set_fastpath_enabled(False)
    backends.mkldnn.enabled = backends.cudnn.enabled = False
    try:
        with sdpa_kernel(SDPBackend.MATH):
            yield
    finally:
        fastpath, backends.mkldnn.enabled, backends.cudnn.enabled = before
        backends.mha.set_fastpath_enabled(fastpath)
