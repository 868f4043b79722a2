import json
import os
import subprocess
import sys

import pytest
from hypothesis import settings

import rte
from rte.inference.cache import DiskCache
from rte.resources import cache_directory

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=20_000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Link the data that `rte setup` has cached into a new cache directory, with an empty score cache."""
    user_cache, test_cache = cache_directory.get_cache_directory(), tmp_path_factory.mktemp("home")
    for entry in user_cache.glob("*"):
        if entry != DiskCache().directory and not entry.name.startswith("."):
            (test_cache / entry.name).symlink_to(entry)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RTE_HOME", str(test_cache))
        yield test_cache


@pytest.fixture(scope="session")
def starter_pairs():
    return rte.read_pairs("starter")


@pytest.fixture(scope="session")
def rte3_dev_pairs():
    return rte.read_pairs("rte3-dev")


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """Return a function that runs the CLI in this process and asserts its exit status.

    The function returns stdout, parsed if `--json` was passed, and stores stderr in its attribute `err`.
    """
    from rte.cli import main

    def run_command(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["rte", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        stdout, run_command.err = capsys.readouterr()
        assert exit_info.value.code == status, run_command.err
        return json.loads(stdout) if "--json" in arguments and status != 2 else stdout

    return run_command


@pytest.fixture
def run_python():
    """Return a function that runs code in a new interpreter and returns its stdout."""

    def run_code(code, **environment):
        process = subprocess.run(
            [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment
        )
        assert process.returncode == 0, process.stderr
        return process.stdout.strip()

    return run_code
