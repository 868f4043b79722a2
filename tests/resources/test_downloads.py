"""Downloads of spaCy's model and NLTK's corpora, from a mock of the upstream sites and the mirror."""

import hashlib
import io
import json
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import zipfile

import pytest
from conda_package_streaming.create import conda_builder

from rte.core.errors import ResourceError
from rte.resources import archive_index, corpora, downloads, spacy_model
from rte.resources.downloads import Download

CONTENT = random.Random(0).randbytes(300_000)
MODEL_FILE = f"{spacy_model.MODEL_NAME}/{spacy_model.RELEASE_NAME}/data"
RESOURCES = ("spacy", *corpora.CORPUS_NAMES)


def make_zip(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, CONTENT)
    return buffer.getvalue()


def add_tar_member(archive, name):
    member = tarfile.TarInfo(name)
    member.size = len(CONTENT)
    archive.addfile(member, io.BytesIO(CONTENT))


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("packages")
    with conda_builder("model-1-0", directory) as archive:
        add_tar_member(archive, f"site-packages/{MODEL_FILE}")
    with tarfile.open(directory / "data.tar.bz2", "w:bz2") as archive:
        for name in corpora.CORPUS_NAMES:
            for member_index in range(4 if name == "rte" else 1):  # more than the index merges into one range
                add_tar_member(archive, f"lib/nltk_data/corpora/unused/{name}{member_index}")
            add_tar_member(archive, f"lib/nltk_data/corpora/{name}/data")
    index = archive_index.build_index(directory / "data.tar.bz2", corpora.MIRROR_DIRECTORIES.values())
    (directory / "index.json").write_text(json.dumps(index))
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def configure_server(server, packages, empty_cache, tmp_path, monkeypatch):
    """A function that serves every resource, with one `send_content` behavior for upstream and one for the mirror."""
    monkeypatch.setattr(spacy_model, "find_installed_package", lambda: None)
    monkeypatch.setattr(downloads, "READ_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(corpora, "MIRROR_INDEX_PATH", tmp_path / "index.json")
    corpora.MIRROR_INDEX_PATH.write_bytes(packages["index.json"])

    def serve_file(name, content, behavior, host):
        if behavior != "missing":
            server.routes[f"/{name}"] = lambda request: request.send_content(content, behavior=behavior)
        return Download(f"{host}/{name}", f"sha256:{hashlib.sha256(content).hexdigest()}", len(content))

    def serve_resources(upstream, mirror, host=server.base_url):
        entries = ""
        for name in corpora.CORPUS_NAMES:
            content = make_zip(f"{name}/data")
            url, checksum = serve_file(f"{name}.zip", content, upstream, host).url, hashlib.md5(content).hexdigest()
            entries += f'<package id="{name}" url="{url}" size="{len(content)}" checksum="{checksum}"/>'
        server.routes["/index.xml"] = f"<nltk_data><packages>{entries}</packages></nltk_data>".encode()
        monkeypatch.setattr(corpora, "UPSTREAM_INDEX_DOWNLOAD", Download(f"{host}/index.xml", None))
        monkeypatch.setattr(
            corpora, "MIRROR_DOWNLOAD", serve_file("data.tar.bz2", packages["data.tar.bz2"], mirror, host)
        )
        monkeypatch.setattr(
            spacy_model, "UPSTREAM_DOWNLOAD", serve_file("model.whl", make_zip(MODEL_FILE), upstream, host)
        )
        conda = serve_file("model-1-0.conda", packages["model-1-0.conda"], mirror, host)
        monkeypatch.setattr(spacy_model, "MIRROR_DOWNLOAD", conda)

    return serve_resources


def ensure_resource(name):
    return spacy_model.ensure_model() if name == "spacy" else corpora.ensure_corpus(name)


@pytest.mark.parametrize("name", RESOURCES)
def test_upstream_download_reports_progress_and_skips_mirror(configure_server, server, progress_log, name):
    configure_server("normal", "normal")
    assert (ensure_resource(name) / "data").read_bytes() == CONTENT
    assert not [path for path in server.requested_paths if path.endswith((".conda", ".bz2"))]
    (fractions,) = (fractions for title, fractions in progress_log.items() if "index" not in title)
    assert len(fractions) > 3
    assert fractions[-1] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("upstream", ["missing", "stall", "corrupt"])
@pytest.mark.parametrize("name", RESOURCES)
def test_upstream_failure_falls_back_to_mirror(configure_server, empty_cache, name, upstream):
    configure_server(upstream, "normal")
    assert (ensure_resource(name) / "data").read_bytes() == CONTENT
    assert not [*empty_cache.rglob("unused"), *empty_cache.rglob("tmp*")]


def test_mirror_archive_downloads_once_for_all_corpora(configure_server, server):
    configure_server("missing", "normal")
    for name in corpora.CORPUS_NAMES:
        corpora.ensure_corpus(name)
    assert server.requested_paths == ["/index.xml", "/wordnet.zip", "/data.tar.bz2"]


@pytest.mark.parametrize(
    ("behavior", "cause"),
    [("missing", "could not be reached"), ("stall", "timed out"), ("corrupt", "sent a corrupt file")],
)
@pytest.mark.parametrize("name", ["spacy", "wordnet"])
def test_failed_sources_report_causes_and_leave_no_files(configure_server, empty_cache, name, behavior, cause):
    configure_server(behavior, behavior)
    with pytest.raises(ResourceError, match=f"site {cause}, and conda-forge {cause}.*rte setup"):
        ensure_resource(name)
    assert [path for path in empty_cache.rglob("*") if path.suffix != ".lock" and path.name != "nltk"] == []
    configure_server("normal", "normal")
    assert (ensure_resource(name) / "data").read_bytes() == CONTENT


def test_corpus_download_uses_http_proxy(configure_server, server, monkeypatch):
    configure_server("normal", "normal", host="http://127.0.0.1:9")  # only the proxy answers for it
    monkeypatch.setenv("http_proxy", server.base_url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    assert (corpora.ensure_corpus("wordnet") / "data").read_bytes() == CONTENT
    assert server.requested_paths == ["http://127.0.0.1:9/index.xml", "http://127.0.0.1:9/wordnet.zip"]


def test_sigint_aborts_stalled_download(server, empty_cache):
    server.routes["/model.whl"] = lambda request: request.send_content(CONTENT, behavior="stall")
    code = f"""
import signal, sys, rte.cli
from rte.resources import downloads, spacy_model
signal.signal(signal.SIGINT, signal.default_int_handler)
downloads.READ_TIMEOUT_SECONDS, spacy_model.find_installed_package = 1000, lambda: None
spacy_model.UPSTREAM_DOWNLOAD = spacy_model.MIRROR_DOWNLOAD = downloads.Download("{server.base_url}/model.whl", None)
sys.argv = ["rte", "judge", "a", "b", "--system", "lexical"]
rte.cli.main()"""
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, text=True) as process:
        assert server.has_stalled.wait(60)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert [path.suffix for path in empty_cache.rglob("*")] == [".lock"]


def test_setup_repairs_corrupt_spacy_model(home, server, tmp_path, run_python):
    if spacy_model.find_installed_package():
        pytest.skip("the model is installed as a package, so the cache has no copy")
    wheel = shutil.make_archive(tmp_path / "model", "zip", home / spacy_model.RELEASE_NAME)
    server.routes["/model.whl"] = (tmp_path / wheel).read_bytes()
    cache_copy = tmp_path / "home"
    shutil.copytree(home / spacy_model.RELEASE_NAME, cache_copy / spacy_model.RELEASE_NAME)
    for directory in home.iterdir():
        if directory.name.startswith(("nltk", "wordnet")):
            (cache_copy / directory.name).symlink_to(directory)
    next(cache_copy.rglob("ner/model")).write_bytes(b"junk")

    def run_command(*arguments):
        code = f"""
import contextlib, sys, rte.cli
from rte.resources import corpora, downloads, spacy_model
corpora.CORPUS_NAMES = ["rte"]
spacy_model.UPSTREAM_DOWNLOAD = spacy_model.MIRROR_DOWNLOAD = downloads.Download("{server.base_url}/model.whl", None)
sys.argv, sys.stderr = ["rte", *{arguments!r}, "--system", "lexical"], sys.stdout
with contextlib.suppress(SystemExit):
    rte.cli.main()"""
        return run_python(code, RTE_HOME=str(cache_copy))

    message = run_command("judge", "It rained.", "It rained.")
    assert f"{cache_copy / spacy_model.RELEASE_NAME} is corrupt. Run the command 'rte setup'" in message
    assert "Ready." in run_command("setup")
    assert run_command("judge", "It rained.", "It rained.").startswith("Entailment")
