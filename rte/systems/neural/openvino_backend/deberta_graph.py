"""DeBERTa-v3's forward pass as an OpenVINO graph, limited to the computation that classification needs.

The relative position table is projected at build time. A batch uses only the rows of it that its width needs, and the
last layer computes only the first token of each sequence. `batch_layout` describes the inputs.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rte.core.progress import ProgressCallback
from rte.systems.neural.openvino_backend import batch_layout, quantization
from rte.systems.neural.openvino_backend.openvino_runtime import Node, op, ov
from rte.systems.neural.openvino_backend.quantization import Affine

HEAD_SIZE = quantization.BLOCK_SIZE


class DebertaGraphBuilder:
    """Builds the graph of one checkpoint."""

    def __init__(self, weights: Any, config: Mapping[str, Any], *, int8: bool, bfloat16: bool) -> None:
        """Create the graph's inputs, and normalize the relative position table.

        Args:
            weights: An open safetensors file with NumPy tensors.
            config: The content of config.json.
            int8: Whether to quantize the encoder's linear layers.
            bfloat16: Whether to store the projected position tables in bfloat16.
        """
        self._weights, self._int8 = weights, int8
        self._position_type = ov.Type.bf16 if bfloat16 else ov.Type.f32
        self._hidden_size, self._head_count = config["hidden_size"], config["num_attention_heads"]
        self._layer_count, self._epsilon = config["num_hidden_layers"], config["layer_norm_eps"]
        self._inputs = {"embedded": op.parameter([-1, self._hidden_size], np.float32)}
        for name, sample in batch_layout.build_layout([1]).items():
            self._inputs[name] = op.parameter([-1] * sample.ndim, sample.dtype)
        for name, parameter in self._inputs.items():
            parameter.output(0).set_names({name})

        table = weights.get_tensor("deberta.encoder.rel_embeddings.weight").astype(np.float64)
        norm = self._load_affine("deberta.encoder.LayerNorm")
        table = (table - table.mean(axis=1, keepdims=True)) / np.sqrt(table.var(axis=1, keepdims=True) + self._epsilon)
        self._position_table = table * norm.weight + norm.bias

    def build_model(self, advance: ProgressCallback, probe_layer: int | None = None) -> ov.Model:
        """Build the encoder and the classification head.

        Args:
            advance: Called with 1 after each layer.
            probe_layer: The number of layers below an additional output. It must be less than the number of all layers.

        Returns:
            A model whose outputs are the logits, the middle layer's packed states, rotated, and those of `probe_layer`.
        """
        states = self._apply_layer_norm(self._inputs["embedded"], "deberta.embeddings.LayerNorm")
        probe_outputs = []
        for index in range(self._layer_count):
            states = self._apply_encoder_layer(states, index)
            if index == max(0, self._layer_count // 2 - 1):
                # OpenVINO would compute every operation before a direct output in float32. Rotation preserves cosines.
                middle_states = quantization.rotate_activations(states, self._hidden_size)
            if index + 1 == probe_layer:
                rotated = quantization.rotate_activations(states, self._hidden_size)
                probe_outputs.append(quantization.rotate_activations(rotated, self._hidden_size, inverse=True))
            advance(1)
        pooled = op.gelu(quantization.apply_float_linear(states, self._load_affine("pooler.dense")), "erf")
        logits = quantization.apply_float_linear(pooled, self._load_affine("classifier"))
        return ov.Model([logits, middle_states, *probe_outputs], list(self._inputs.values()))

    def _apply_encoder_layer(self, states: Node, index: int) -> Node:
        prefix, is_last = f"deberta.encoder.layer.{index}", index == self._layer_count - 1
        context = self._apply_attention(states, f"{prefix}.attention.self", first_token_only=is_last)
        if is_last:
            states = op.gather(states, op.gather(self._inputs["spread"], 0, 1), 0)
        projected = self._apply_linear(context, self._load_affine(f"{prefix}.attention.output.dense"), is_rotated=True)
        states = self._apply_layer_norm(op.add(projected, states), f"{prefix}.attention.output.LayerNorm")
        intermediate = op.gelu(self._apply_linear(states, self._load_affine(f"{prefix}.intermediate.dense")), "erf")
        output = self._apply_linear(intermediate, self._load_affine(f"{prefix}.output.dense"))
        return self._apply_layer_norm(op.add(output, states), f"{prefix}.output.LayerNorm")

    def _apply_attention(self, states: Node, prefix: str, *, first_token_only: bool) -> Node:
        query, key, value = (self._load_affine(f"{prefix}.{role}_proj") for role in ("query", "key", "value"))
        scale = (3 * HEAD_SIZE) ** -0.5  # the score is a sum of three terms, each with one query projection
        query = Affine(query.weight * scale, query.bias * scale)
        if self._int8:  # a head is one block, so rotating the value weights rotates the next layer's input at no cost
            value = Affine(quantization.rotate_weights(value.weight.T).T, quantization.rotate_weights(value.bias))
        queries, keys, values = self._project_to_heads(states, [query, key, value])

        by_query, by_key = self._inputs["by_query"], self._inputs["by_key"]
        if first_token_only:
            queries, by_query, by_key = _slice_first(queries, 2), _slice_first(by_query, 0), _slice_first(by_key, 0)
        bias = op.add(self._score_positions(queries, key, by_query), self._score_positions(keys, query, by_key))
        bias = op.add(bias, op.unsqueeze(self._inputs["mask"], [0, 2]))
        attention = op.softmax(op.add(op.matmul(queries, keys, False, True), bias), 3)
        context = op.transpose(op.matmul(attention, values, False, False), [1, 2, 0, 3])
        context = op.reshape(context, [-1, self._hidden_size], False)
        return context if first_token_only else op.gather(context, self._inputs["pack"], 0)

    def _project_to_heads(self, states: Node, layers: list[Affine]) -> list[Node]:
        """Apply `layers` in one matrix product. Each result has shape (heads, sequences, tokens, `HEAD_SIZE`)."""
        weights, biases = zip(*layers, strict=True)
        projected = self._apply_linear(states, Affine(np.concatenate(weights), np.concatenate(biases)))
        grid = op.gather(projected, self._inputs["spread"], 0)
        grid = op.transpose(op.reshape(grid, [0, 0, len(layers), self._head_count, HEAD_SIZE], True), [2, 3, 0, 1, 4])
        return [op.squeeze(part, [0]) for part in op.split(grid, 0, len(layers)).outputs()]

    def _score_positions(self, tokens: Node, projection: Affine, indexes: Node) -> Node:
        """Compute the content-to-position or position-to-content term, of shape (heads, sequences, queries, keys)."""
        projected = (self._position_table @ projection.weight.T + projection.bias).astype(np.float32)
        head_tables = projected.reshape(-1, self._head_count, HEAD_SIZE).transpose(1, 0, 2).copy()
        table = op.gather(op.constant(head_tables, self._position_type), self._inputs["positions"], 1)
        token_rows = op.reshape(tokens, [self._head_count, -1, HEAD_SIZE], False)
        products = op.matmul(token_rows, op.convert(table, "f32"), False, True)
        batch_size = op.gather(op.shape_of(self._inputs["spread"]), [0], 0)
        shape = op.concat([np.array([self._head_count]), batch_size, np.array([-1])], 0)
        return op.gather(op.reshape(products, shape, False), indexes, 2)

    def _apply_linear(self, tokens: Node, layer: Affine, *, is_rotated: bool = False) -> Node:
        if self._int8:
            return quantization.apply_int8_linear(tokens, layer, is_rotated=is_rotated)
        return quantization.apply_float_linear(tokens, layer)

    def _apply_layer_norm(self, states: Node, prefix: str) -> Node:
        norm = self._load_affine(prefix)
        standardized = op.mvn(states, [1], True, self._epsilon, "inside_sqrt")
        return op.add(op.multiply(standardized, norm.weight[None]), norm.bias[None])

    def _load_affine(self, prefix: str) -> Affine:
        return Affine(*(self._weights.get_tensor(f"{prefix}.{name}").astype(np.float32) for name in ("weight", "bias")))


def _slice_first(values: Node, axis: int) -> Node:
    return op.slice(values, [0], [1], [1], [axis])
