"""Linear layers in 8-bit integers, which x86 processors multiply two to four times as fast as floats.

DeBERTa has a few outlier activations, which would take up most of the 256 quantization levels. Rotating both the inputs
and the weights by a Hadamard matrix leaves their product unchanged, but spreads each outlier over 64 channels.
Activations are scaled per token, so a result does not depend on the rest of the batch.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.linalg import hadamard

from rte.systems.neural.openvino_backend.openvino_runtime import Node, get_core, op, ov

BLOCK_SIZE = 64
# AVX2 adds two products of a byte and a weight in 16 bits. With 7-bit weights that sum cannot overflow.
_MAX_QUANTIZED_WEIGHT = 63
_MIN_SCALE = np.float32(1e-12)

FloatArray = NDArray[np.float32]


class Affine(NamedTuple):
    """The parameters of a linear layer, whose `weight` has shape (outputs, inputs), or of a layer normalization."""

    weight: FloatArray
    bias: FloatArray


@cache
def _build_rotation_matrix() -> FloatArray:
    # Fixed pseudo-random signs prevent a constant offset from accumulating in one channel.
    signs = np.array([1 if pow(row + 2, 33, 67) == 1 else -1 for row in range(BLOCK_SIZE)])
    return np.asarray(signs[:, None] * hadamard(BLOCK_SIZE) / BLOCK_SIZE**0.5, np.float32)


def rotate_weights(weights: FloatArray) -> FloatArray:
    """Rotate each block of the last dimension.

    Args:
        weights: The last dimension must be a multiple of `BLOCK_SIZE`.

    Returns:
        An array of the same shape. It is computed in float64, since float32 results vary with the thread count.
    """
    blocks = weights.reshape(-1, BLOCK_SIZE).astype(np.float64)
    return (blocks @ _build_rotation_matrix()).reshape(weights.shape).astype(np.float32)


def rotate_activations(tokens: Node, channel_count: int, *, inverse: bool = False) -> Node:
    """Apply the rotation of `rotate_weights` inside a graph.

    Args:
        tokens: Shape (tokens, `channel_count`).
        channel_count: A multiple of `BLOCK_SIZE`.
        inverse: Whether to undo the rotation instead.

    Returns:
        A node of the same shape.
    """
    transposed = _build_rotation_matrix() if inverse else _build_rotation_matrix().T.copy()
    rotated = op.matmul(op.reshape(tokens, [-1, BLOCK_SIZE], False), transposed, False, True)
    return op.reshape(rotated, [-1, channel_count], False)


def apply_float_linear(tokens: Node, layer: Affine) -> Node:
    """Apply a linear layer in floating point.

    Args:
        tokens: Shape (tokens, inputs).
        layer: Embedded in the graph as constants.

    Returns:
        Shape (tokens, outputs).
    """
    return op.add(op.matmul(tokens, layer.weight, False, True), layer.bias[None])


def apply_int8_linear(tokens: Node, layer: Affine, *, is_rotated: bool = False) -> Node:
    """Apply a linear layer as a pattern of quantized inputs and weights, which OpenVINO runs in integer kernels.

    Args:
        tokens: Shape (tokens, inputs).
        layer: The original parameters, which this function rotates and quantizes.
        is_rotated: Whether `tokens` are already rotated.

    Returns:
        Shape (tokens, outputs), in floating point and not rotated.
    """
    if not is_rotated:
        tokens = rotate_activations(tokens, layer.weight.shape[1])
    scales = op.maximum(op.reduce_max(tokens, [1], True), op.negative(op.reduce_min(tokens, [1], True)))
    scales = op.maximum(scales, _MIN_SCALE)
    quantized = _quantize_activations(op.multiply(tokens, op.power(scales, np.float32(-1))))
    multiply = _multiply_with_matmul if _has_fast_int8_matmul() else _multiply_with_convolution
    return op.add(op.multiply(multiply(quantized, rotate_weights(layer.weight)), scales), layer.bias[None])


def _quantize_activations(tokens: Node) -> Node:
    """Round values from -1 to 1 to the 256 levels of int8."""
    low, high = np.float32(-128 / 127), np.float32(1)
    return op.fake_quantize(tokens, low, high, low, high, 256)


def _quantize_weights(weight: FloatArray) -> Node:
    """Return `weight` as an int8 constant multiplied by one scale per output channel."""
    scales = np.maximum(np.abs(weight).max(axis=1, keepdims=True), _MIN_SCALE) / _MAX_QUANTIZED_WEIGHT
    return op.multiply(op.convert(op.constant(np.round(weight / scales).astype(np.int8)), "f32"), scales)


def _multiply_with_matmul(tokens: Node, weight: FloatArray) -> Node:
    return op.matmul(tokens, _quantize_weights(weight), False, True)


def _multiply_with_convolution(tokens: Node, weight: FloatArray) -> Node:
    """Compute the same product as a 1x1 convolution, over an image of height 1 whose pixels are the tokens."""
    output_size, input_size = weight.shape
    image = op.transpose(op.reshape(tokens, [1, 1, -1, input_size], False), [0, 3, 1, 2])
    result = op.convolution(image, _quantize_weights(weight[:, :, None, None]), [1, 1], [0, 0], [0, 0], [1, 1])
    return op.reshape(op.transpose(result, [0, 2, 3, 1]), [-1, output_size], False)


@cache
def _has_fast_int8_matmul() -> bool:
    """Without VNNI instructions, OpenVINO's int8 matmul runs at half the speed of its int8 convolution."""
    tokens = op.parameter([BLOCK_SIZE, BLOCK_SIZE], np.float32)
    product = _multiply_with_matmul(_quantize_activations(tokens), _build_rotation_matrix())
    runtime_model = get_core().compile_model(ov.Model([product], [tokens]), "CPU").get_runtime_model()
    return any(node.get_rt_info()["primitiveType"].astype(str).startswith("brgemm") for node in runtime_model.get_ops())
