import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import rte
from rte.core import cpu
from rte.inference import runner
from rte.inference.cache import DiskCache
from rte.inference.engine import create_engine
from rte.inference.executors import open_worker_pool
from rte.inference.output_cache import OutputCache, compute_cache_key
from rte.inference.versions import get_system_version

LEXICAL = create_engine("lexical").system


def start_local_cluster(worker_count=1, thread_count=1):
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=worker_count, threads_per_worker=thread_count, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture
def cache():
    DiskCache().clear()
    return DiskCache()


@pytest.fixture(scope="module")
def many_pairs(rte3_dev_pairs):
    return [
        replace(pair, id=f"{copy}-{pair.id}", text=f"{pair.text} {copy}")
        for copy in range(8)
        for pair in rte3_dev_pairs
    ]


@pytest.fixture(scope="module")
def expected_rows(many_pairs):
    return list(rte.predict(many_pairs, system="lexical"))


def test_api_caches_only_named_datasets_on_disk(cache, starter_pairs):
    rte.evaluate(starter_pairs)
    assert cache.measure_size() == 0
    rte.evaluate("starter")
    assert cache.measure_size() > 0


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:20], lambda data: b"", lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]]
)
def test_corrupt_cache_entry_is_recomputed(cache, starter_pairs, corrupt):
    expected = runner.compute_score_table(LEXICAL, starter_pairs, cache=OutputCache(cache))
    entry = cache.directory / compute_cache_key(get_system_version(LEXICAL), starter_pairs)
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert cache.get(entry.name) is None
    np.testing.assert_array_equal(
        runner.compute_score_table(LEXICAL, starter_pairs, cache=OutputCache(cache)), expected
    )
    np.testing.assert_array_equal(OutputCache(cache).get_table(get_system_version(LEXICAL), starter_pairs), expected)


def test_cache_evicts_oldest_entries_above_max_bytes(cache):
    small_cache = DiskCache(max_bytes=50_000)
    for index in range(40):
        small_cache[f"entry{index}"] = np.random.default_rng(index).bytes(5600)
        assert small_cache.measure_size() <= 50_000
    assert small_cache.get("entry39") is not None
    assert small_cache.get("entry0") is None


def test_cache_concurrent_processes_read_consistent_entries(cache, run_python):
    code = """
from rte.inference.cache import DiskCache
cache, mismatch_count = DiskCache(max_bytes=3000), 0
for step in range(1500):
    cache[str(step % 40)] = bytes([step % 40]) * 2800
    mismatch_count += cache.get(str(step % 37)) not in (None, bytes([step % 37]) * 2800)
print(mismatch_count)"""
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run_python, [code, code])) == ["0", "0"]


def test_predict_reads_generator_one_chunk_ahead(many_pairs):
    pair_iterator = iter(many_pairs)
    next(rte.predict(pair_iterator, system="lexical"))
    assert len(list(pair_iterator)) == len(many_pairs) - LEXICAL.spec.chunk_size
    with pytest.raises(rte.InputError, match=r"rte\.Pair"):
        list(rte.predict(iter([many_pairs[0], "not a pair"]), system="lexical"))


def test_cache_restricts_permissions_and_removes_legacy_text(cache, starter_pairs):
    cache.directory.mkdir(exist_ok=True)
    cache.directory.chmod(0o755)
    (cache.directory / "index-1234").write_text("a collection's text")
    runner.compute_score_table(LEXICAL, starter_pairs, cache=OutputCache(cache))
    assert cache.directory.stat().st_mode & 0o777 == 0o700
    assert not (cache.directory / "index-1234").exists()


@pytest.mark.parametrize("dependency", ["spacy model", "library"])
def test_system_version_changes_with_dependency_version(run_python, tmp_path, dependency):
    if dependency == "spacy model":
        (tmp_path / "en_core_web_sm").mkdir()
        (tmp_path / "en_core_web_sm/__init__.py").touch()
        (tmp_path / "en_core_web_sm/meta.json").write_text('{"version": "3.8.1"}')
    else:
        (tmp_path / "spacy-3.8.99.dist-info").mkdir()
        (tmp_path / "spacy-3.8.99.dist-info/METADATA").write_text("Name: spacy\nVersion: 3.8.99")
    code = (
        "from rte.systems import registry; from rte.inference import versions; "
        "print(versions.get_system_version(registry.load_system('lexical')))"
    )
    assert run_python(code) == get_system_version(LEXICAL) != run_python(code, PYTHONPATH=str(tmp_path))


@pytest.mark.slow
def test_killed_run_leaves_no_output_and_resumes(cache, many_pairs, expected_rows, tmp_path, run_cli):
    rte.write_pairs(many_pairs, tmp_path / "in.jsonl")
    arguments = ["predict", tmp_path / "in.jsonl", "--system", "lexical", "--out", tmp_path / "out.jsonl"]
    with subprocess.Popen([sys.executable, "-m", "rte", *arguments]) as process:
        while process.poll() is None and not (
            cached_tables := runner.load_cached_tables(LEXICAL, many_pairs, OutputCache(cache))
        ):
            time.sleep(0.02)
        process.kill()
    assert cached_tables
    assert not (tmp_path / "out.jsonl").exists()
    entry = cache.directory / compute_cache_key(get_system_version(LEXICAL), many_pairs[: LEXICAL.spec.chunk_size])
    inode = entry.stat().st_ino
    assert list(tmp_path.glob(".*.part"))
    run_cli(*arguments)
    assert not list(tmp_path.glob(".*.part"))
    assert entry.stat().st_ino == inode
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == expected_rows


@pytest.mark.slow
def test_predict_with_local_jobs_matches_serial_output(many_pairs, expected_rows):
    assert list(rte.predict(many_pairs, system="lexical", jobs=2)) == expected_rows


@pytest.mark.slow
def test_cluster_worker_death_does_not_change_output(many_pairs, expected_rows):
    from distributed import Client

    with start_local_cluster(worker_count=2) as cluster, Client(cluster, set_as_default=False) as client:
        worker_pid = next(iter(client.run(os.getpid).values()))
        rows = rte.predict(many_pairs, system="lexical", scheduler=cluster.scheduler_address)
        first_row = next(rows)
        os.kill(worker_pid, signal.SIGKILL)
        assert [first_row, *rows] == expected_rows


@pytest.mark.slow
def test_cluster_shutdown_reports_one_error_line(many_pairs, tmp_path):
    rte.write_pairs([replace(pair, id="") for pair in many_pairs * 3], tmp_path / "in.jsonl")
    with start_local_cluster() as cluster:
        options = ["--system", "lexical", "--no-cache", "--scheduler", cluster.scheduler_address]
        command = [sys.executable, "-m", "rte", "predict", tmp_path / "in.jsonl", *options]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert process.stdout.readline()
    _, message = process.communicate(timeout=120)
    assert (process.returncode, message.count("\n")) == (2, 1), message
    assert "has stopped" in message


@pytest.mark.slow
def test_system_versions_are_unique():
    configurations = [("lexical", None), ("commitments", None), ("commitments", "neural:fast"), ("neural", "fast")]
    systems = [create_engine(system=name, model=model).system for name, model in configurations]
    systems += [system.disable_stage(stage) for system in systems for stage in system.spec.stages]
    assert len(set(map(get_system_version, systems))) == len(systems)


@pytest.mark.slow
def test_dask_worker_uses_thread_count_and_propagates_errors(tmp_path):
    with start_local_cluster(thread_count=2) as cluster, open_worker_pool(scheduler=cluster.scheduler_address) as pool:
        assert pool.get_result(pool.submit(os.getenv, "OMP_NUM_THREADS")) == "1"
        assert pool.get_result(pool.submit(cpu.get_thread_count)) == min(2, cpu.count_available_cores())
        with pytest.raises(FileNotFoundError, match="missing"):
            pool.get_result(pool.submit(os.stat, tmp_path / "missing"))
