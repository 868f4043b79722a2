"""Model downloads from a mock of huggingface.co, over plain HTTP and over Xet."""

import hashlib
import json
import random
import signal
import subprocess
import sys
import time

import pytest

from rte.core.errors import InputError, ResourceError
from rte.resources import cache_directory, huggingface
from rte.systems.neural import checkpoint

pytestmark = pytest.mark.slow

NAME = checkpoint.FAST_MODEL
REVISION = checkpoint.REVISIONS[NAME]
WEIGHTS = random.Random(0).randbytes(32_000_000)
XET_HASH = "ab" * 32
XET_CHUNK = 64_000
TRANSFERS = ["http", "xet"]


def compute_git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def serve_xet(server, behavior):
    """Serve the weights as one block of uncompressed chunks, with the plan that reconstructs the file."""
    chunks = [WEIGHTS[start : start + XET_CHUNK] for start in range(0, len(WEIGHTS), XET_CHUNK)]
    block = b"".join(2 * (b"\0" + len(chunk).to_bytes(3, "little")) + chunk for chunk in chunks)
    if behavior == "corrupt":
        block = block[:1000] + b"damage" + block[1006:]
    chunk_range = {"start": 0, "end": len(chunks)}
    fetch_info = {
        "range": chunk_range,
        "url": f"{server.base_url}/block",
        "url_range": {"start": 0, "end": len(block) - 1},
    }
    reconstruction_plan = {
        "offset_into_first_range": 0,
        "terms": [{"hash": XET_HASH, "unpacked_length": len(WEIGHTS), "range": chunk_range}],
        "fetch_info": {XET_HASH: [fetch_info]},
    }

    def send_reconstruction(request):
        is_out_of_range = not request.headers.get("Range", "bytes=0-").startswith("bytes=0-")
        request.send_content(json.dumps(reconstruction_plan).encode(), status=416 if is_out_of_range else 200)

    token_headers = {
        "X-Xet-Cas-Url": server.base_url,
        "X-Xet-Access-Token": "none",
        "X-Xet-Token-Expiration": int(time.time()) + 999,
    }
    server.routes[f"/api/models/{NAME}/xet-read-token/{REVISION}"] = lambda request: request.send_content(
        b"{}", headers=token_headers
    )
    server.routes[f"/v1/reconstructions/{XET_HASH}"] = send_reconstruction
    block_behavior = "normal" if behavior == "corrupt" else behavior
    server.routes["/block"] = lambda request: request.send_content(block, status=206, behavior=block_behavior)


@pytest.fixture
def configure_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", server.base_url)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_DISABLE_XET", "0")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))

    def serve_file(name, content, checksum, behavior="normal"):
        headers = {"ETag": f'"{checksum}"', "X-Repo-Commit": REVISION}
        server.routes[f"/{NAME}/resolve/{REVISION}/{name}"] = lambda request: request.send_content(
            content, headers=headers, behavior=behavior
        )
        return {"type": "file", "path": name, "size": len(content), "oid": compute_git_hash(content)}

    def serve_model(transfer, behavior, labels=("entailment", "neutral", "contradiction")):
        config = json.dumps({"id2label": dict(enumerate(labels))}).encode()
        small_files = {
            "config.json": config,
            "tokenizer.json": b"{}",
            "pytorch_model.bin": b"no",
            "onnx/config.json": b"{}",
        }
        tree = [serve_file(name, content, compute_git_hash(content)) for name, content in small_files.items()]
        checksum = hashlib.sha256(WEIGHTS).hexdigest()
        weights = serve_file("model.safetensors", WEIGHTS, checksum, behavior)
        weights["lfs"] = {"oid": checksum, "size": len(WEIGHTS), "pointerSize": 130}
        if transfer == "xet":
            weights["xetHash"] = XET_HASH
            serve_xet(server, behavior)
        server.routes[f"/api/models/{NAME}/tree/{REVISION}"] = json.dumps([*tree, weights]).encode()

    return serve_model


def list_large_files(directory):
    return [path for path in (directory / "hub").rglob("*") if path.is_file() and path.stat().st_size > 100_000]


@pytest.mark.parametrize("transfer", TRANSFERS)
def test_pinned_revision_downloads_with_progress(configure_server, server, progress_log, transfer):
    configure_server(transfer, "slow")
    fetched = checkpoint.fetch_checkpoint(NAME)
    assert sorted(path.name for path in fetched.directory.iterdir()) == [
        "config.json",
        "model.safetensors",
        "tokenizer.json",
    ]
    assert (fetched.directory / "model.safetensors").read_bytes() == WEIGHTS
    assert ("/block" in server.requested_paths) == (transfer == "xet")
    assert checkpoint.find_checkpoint(NAME) == fetched
    fractions = progress_log[f"Downloading {NAME} (32 MB)"]
    assert len([fraction for fraction in fractions if 0.05 < fraction < 0.99]) >= 2
    assert fractions[-1] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("transfer", TRANSFERS)
@pytest.mark.parametrize(("behavior", "cause"), [("stall", "no data received"), ("corrupt", "download failed")])
def test_failed_download_cleans_up_and_retry_succeeds(
    configure_server, tmp_path, monkeypatch, transfer, behavior, cause
):
    configure_server(transfer, behavior)
    with monkeypatch.context() as patch, pytest.raises(ResourceError, match=cause):
        patch.setattr(huggingface, "READ_TIMEOUT_SECONDS", 5)
        checkpoint.fetch_checkpoint(NAME)
    assert checkpoint.find_checkpoint(NAME) is None
    assert list_large_files(tmp_path) == []
    configure_server(transfer, "normal")
    assert (checkpoint.fetch_checkpoint(NAME).directory / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize("transfer", TRANSFERS)
def test_sigint_aborts_stalled_download(configure_server, server, tmp_path, transfer):
    configure_server(transfer, "stall")
    code = "import signal, rte.cli; signal.signal(signal.SIGINT, signal.default_int_handler); rte.cli.main()"
    command = [sys.executable, "-c", code, "judge", "a", "b", "--model", "fast"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert server.has_stalled.wait(60)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert not list(tmp_path.rglob("*.incomplete"))


def test_labels_are_validated_before_weights_download(configure_server, server):
    configure_server("http", "normal", labels=("negative", "positive"))
    with pytest.raises(InputError, match="'negative', 'positive'"):
        checkpoint.fetch_checkpoint(NAME)
    assert not [path for path in server.requested_paths if "safetensors" in path]


def test_unknown_model_name_raises_input_error(configure_server):
    with pytest.raises(InputError, match="neither a directory nor a model"):
        checkpoint.fetch_checkpoint("nobody/nothing")


def test_repair_downloads_corrupt_weights_again(configure_server):
    configure_server("http", "normal")
    weights = checkpoint.fetch_checkpoint(NAME).directory / "model.safetensors"
    weights.write_bytes(b"junk")
    cache_directory.repair_cache(lambda: checkpoint.fetch_checkpoint(NAME))
    assert weights.read_bytes() == WEIGHTS


def test_huge_timeout_variables_do_not_break_download(configure_server, monkeypatch):
    configure_server("http", "normal")
    for variable in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
        monkeypatch.setenv(variable, "1500000000")
    assert (checkpoint.fetch_checkpoint(NAME).directory / "model.safetensors").read_bytes() == WEIGHTS


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize("path", [f"/api/models/{NAME}/tree/{REVISION}", f"/{NAME}/resolve/{REVISION}/config.json"])
def test_denied_access_reports_http_status(configure_server, server, status, path):
    configure_server("http", "normal")
    server.routes[path] = lambda request: request.send_content(b"", status=status)
    with pytest.raises(ResourceError, match=rf"was refused \(HTTP {status}\)"):
        checkpoint.fetch_checkpoint(NAME)


def test_unexpected_error_shows_its_message(configure_server, server):
    server.routes[f"/api/models/{NAME}/tree/{REVISION}"] = b"not JSON"
    with pytest.raises(ResourceError, match="JSONDecodeError: Expecting value"):
        checkpoint.fetch_checkpoint(NAME)
