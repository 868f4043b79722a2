"""The subprocess that `huggingface.py` starts: `huggingface_worker.py NAME REVISION PATTERN...`.

It prints JSON Lines messages: `total_bytes`, any number of `downloaded_bytes`, then `directory`. After a failure, the
last message has `error` and `status_code`.
"""

import json
import os
import sys
from typing import Any, override

from huggingface_hub import snapshot_download
from tqdm import tqdm

_MAX_MESSAGE_LENGTH = 300


def _send_message(**message: object) -> None:
    os.write(sys.stdout.fileno(), f"{json.dumps(message)}\n".encode())  # a single write is thread-safe


class _ByteCountReporter(tqdm):
    """The hub's client counts bytes on two bars, as they arrive and as they are written, and files on a third."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.counts_bytes = kwargs.get("unit") == "B"
        super().__init__(*args, **kwargs)

    @override
    def update(self, n: float = 1) -> None:
        super().update(n)
        if self.counts_bytes:
            _send_message(downloaded_bytes=int(self.n))


def _download_snapshot(name: str, revision: str, *patterns: str) -> None:
    options: dict[str, Any] = {"revision": revision, "allow_patterns": list(patterns), "ignore_patterns": "*/*"}
    try:
        files = snapshot_download(name, dry_run=True, **options)
        _send_message(total_bytes=sum(file.file_size or 0 for file in files if file.will_download))
        _send_message(directory=snapshot_download(name, tqdm_class=_ByteCountReporter, **options))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        cause = error if hasattr(error, "response") else error.__cause__ or error
        status_code = getattr(getattr(cause, "response", None), "status_code", None)
        message = " ".join(str(cause).split())[:_MAX_MESSAGE_LENGTH]
        _send_message(error=f"{type(cause).__name__}: {message}".removesuffix(": "), status_code=status_code)


if __name__ == "__main__":
    _download_snapshot(*sys.argv[1:])
