"""The transformers back end, which runs any sequence classifier in float32 on the CPU or a GPU."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from rte.core import cpu
from rte.core.errors import InputError
from rte.systems.neural.checkpoint import Checkpoint
from rte.systems.neural.tokenization import BackendOutputs, Window

_MAX_TOKENS = 512


class TransformersBackend:
    """A model loaded with transformers. It is not thread-safe.

    Attributes:
        tokenizer: The model's `tokenizers.Tokenizer`.
        max_tokens: The maximum length of a window.
        width_step: Windows share a batch only if their lengths round up to the same multiple of this.
    """

    width_step = _MAX_TOKENS  # windows of any lengths may share a batch

    def __init__(self, checkpoint: Checkpoint) -> None:
        """Load the model on the CPU.

        Args:
            checkpoint: Any code in it is not executed.

        Raises:
            InputError: The checkpoint's weights are incomplete.
        """
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        load_options: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
        tokenizer = AutoTokenizer.from_pretrained(checkpoint.directory, **load_options)
        model, loading_info = AutoModelForSequenceClassification.from_pretrained(
            checkpoint.directory, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **load_options
        )
        if missing_keys := loading_info["missing_keys"]:  # transformers would initialize them randomly
            raise InputError(f"{checkpoint.name} has missing weights, such as {min(missing_keys)}.")
        self._model, self._device = model.eval(), "cpu"
        self._probe_layer = checkpoint.probe_layer
        self._pad_token_id = model.config.pad_token_id
        self._padding_side = tokenizer.padding_side  # XLNet classifies from the last position
        self._uses_type_ids = "token_type_ids" in tokenizer.model_input_names
        self.tokenizer = tokenizer.backend_tokenizer

        limits = (tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", -1), _MAX_TOKENS)
        self.max_tokens: int = min(limit for limit in limits if limit > 0)  # -1 means no limit
        if cpu.worker_thread_count:
            torch.set_num_threads(cpu.worker_thread_count)

    @property
    def max_batch_tokens(self) -> int:
        """The maximum number of tokens in a batch. 0, for a model that cannot pad, means one window per batch."""
        if self._pad_token_id is None:
            return 0
        return 768 if self._device == "cpu" else 8192

    def move_to_device(self, device: str) -> None:
        """Move the model, and the inputs of later batches.

        Args:
            device: A PyTorch device name, such as "cuda".
        """
        self._model, self._device = self._model.to(device), device

    @torch.inference_mode()
    def infer_batch(self, batch: Sequence[Window]) -> BackendOutputs:
        """Run the forward pass.

        Args:
            batch: At least one window.

        Returns:
            NumPy arrays, in the order of `batch`.
        """
        inputs = {
            "input_ids": self._pad_rows([window.ids for window in batch], self._pad_token_id or 0),
            "attention_mask": self._pad_rows([[1] * len(window.ids) for window in batch], 0),
        }
        if self._uses_type_ids:
            inputs["token_type_ids"] = self._pad_rows([window.type_ids for window in batch], 0)
        output = self._model(**inputs, output_hidden_states=True)
        layers = output.get("hidden_states") or output["encoder_hidden_states"]
        indexes = [len(layers) // 2] if self._probe_layer is None else [len(layers) // 2, self._probe_layer]
        token_masks = inputs["attention_mask"].bool().cpu()
        layer_states = [
            [states[mask].numpy() for states, mask in zip(layers[index].cpu(), token_masks, strict=True)]
            for index in indexes
        ]
        return BackendOutputs(output.logits.cpu().numpy(), *layer_states)

    def _pad_rows(self, rows: list[list[int]], pad_value: int) -> torch.Tensor:
        tensors = [torch.tensor(row) for row in rows]
        padded = pad_sequence(tensors, batch_first=True, padding_value=pad_value, padding_side=self._padding_side)
        return padded.to(self._device)
