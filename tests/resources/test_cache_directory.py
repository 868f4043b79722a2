import zipfile

import pytest

from rte.resources import cache_directory, corpora, downloads


def test_local_nltk_corpus_is_used_without_download(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "download_file", None)
    (tmp_path / "nltk_data/corpora").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "nltk_data/corpora/rte.zip", "w") as archive:
        archive.writestr("rte/README", "local")
    assert (corpora.ensure_corpus("rte") / "README").read_text() == "local"


def test_failed_build_leaves_no_files(empty_cache):
    def build_entry(directory):
        (directory / "partial").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache_directory.ensure_entry("entry", build_entry)
    assert not list(empty_cache.rglob("partial"))


@pytest.mark.parametrize("corrupt_file", [lambda file: file.write_text("corrupt"), lambda file: file.unlink()])
def test_repair_rebuilds_only_changed_entries(empty_cache, corrupt_file):
    build_log = []

    def load_entries():
        for name in ("one", "two"):
            cache_directory.ensure_entry(
                name, lambda directory: build_log.append((directory / "data").write_text("valid"))
            )

    load_entries()
    corrupt_file(empty_cache / "two/data")
    cache_directory.repair_cache(load_entries)
    assert ((empty_cache / "two/data").read_text(), len(build_log)) == ("valid", 3)


def test_repair_rebuilds_unloadable_entry_without_checksum(empty_cache):
    (empty_cache / "old").mkdir(parents=True)

    def load_entries():
        directory = cache_directory.ensure_entry("old", lambda temp_directory: (temp_directory / "data").touch())
        if not (directory / "data").exists():
            raise cache_directory.CorruptCacheError("The entry", directory)

    cache_directory.repair_cache(load_entries)
    assert (empty_cache / "old/data").exists()


def test_warm_cache_makes_no_network_calls(run_python):
    code = """
import sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import rte
print(rte.evaluate("rte1-dev", cache=False).pairs, "pooch" in sys.modules)"""
    assert run_python(code) == "567 False"
