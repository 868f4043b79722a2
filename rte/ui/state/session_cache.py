"""A memo cache that persists across the reruns of one session. Unlike Streamlit's caches, it is never shared."""

from collections.abc import Callable
from typing import Any


class SessionCache:
    """Named slots, each holding one value and the inputs that it was computed from."""

    def __init__(self) -> None:
        self._slots: dict[object, tuple[object, Any]] = {}

    def get(self, slot: object, inputs: object) -> Any:
        """Look up a value.

        Args:
            slot: Any hashable name.
            inputs: Compared by equality with the stored inputs.

        Returns:
            The value, or None if the slot is empty or its inputs differ.
        """
        stored_inputs, value = self._slots.get(slot, (None, None))
        return value if stored_inputs == inputs else None

    def set[Value](self, slot: object, inputs: object, value: Value) -> Value:
        """Store a value, replacing the slot's content.

        Args:
            slot: Any hashable name.
            inputs: Everything that the value depends on. It need not be hashable.
            value: None counts as a cache miss.

        Returns:
            `value`.
        """
        self._slots[slot] = inputs, value
        return value

    def get_or_compute[Value](self, slot: object, inputs: object, compute: Callable[[], Value]) -> Value:
        """Look up a value, and compute and store it on a cache miss.

        Args:
            slot: Any hashable name.
            inputs: Everything that the value depends on.
            compute: Called only on a miss.

        Returns:
            The cached or new value.
        """
        value: Value | None = self.get(slot, inputs)
        return self.set(slot, inputs, compute()) if value is None else value
