"""Every private pair that a session has had open, so that no edit is lost and Back can restore each one."""

import secrets
from dataclasses import replace

from rte.ui.state.page_state import OpenPair


class PairHistory:
    """Maps each version of a pair to a random token, which represents it in the URL of this session only."""

    def __init__(self) -> None:
        self._tokens: dict[OpenPair, str] = {}
        self._pairs: dict[str, OpenPair] = {}

    def add(self, pair: OpenPair) -> str:
        """Record a pair, unless it is already recorded.

        Args:
            pair: Its `is_compared` flag is ignored.

        Returns:
            The pair's token.
        """
        pair = replace(pair, is_compared=False)
        if pair not in self._tokens:
            token = self._tokens[pair] = secrets.token_hex(4)
            self._pairs[token] = pair
        return self._tokens[pair]

    def get(self, token: str) -> OpenPair | None:
        """Look up a pair.

        Args:
            token: A value that `add` returned.

        Returns:
            The pair, or None if this session did not issue the token.
        """
        return self._pairs.get(token)

    def list_edited(self) -> list[OpenPair]:
        """List the pairs that the user typed or edited.

        Returns:
            The pairs, oldest first.
        """
        return [pair for pair in self._tokens if pair.is_edited]
