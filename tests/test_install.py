"""The Makefile, the lock file and the package's metadata."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent
METADATA = tomllib.loads((ROOT / "pyproject.toml").read_text())


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def run_make(tmp_path):
    """Run make in a copy of the project's root, with `tmp_path / "bin"` first on the PATH."""
    for name in ("Makefile", "pyproject.toml", "requirements.lock"):
        shutil.copy(ROOT / name, tmp_path)
    write_script(tmp_path / "bin/uname", "echo Linux x86_64")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"
    return lambda *arguments: subprocess.run(
        ["make", f"PYTHON={sys.executable}", *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("target", "nvidia_smi", "expected"),
    [
        ("run", "exit 9", False),
        ("run", "echo GPU 0: H100", True),
        ("install", "exit 9", False),
        ("test", "exit 9", True),
    ],
)
def test_torch_installed_only_with_gpu_or_for_tests(run_make, tmp_path, target, nvidia_smi, expected):
    write_script(tmp_path / "bin/nvidia-smi", nvidia_smi)
    result = run_make("--dry-run", target)
    assert result.returncode == 0, result.stderr
    assert ('".[neural]"' in result.stdout) == expected
    installs = [line for line in result.stdout.splitlines() if "pip install" in line]
    assert installs and all("requirements.lock" in line for line in installs)


@pytest.mark.slow
def test_venv_of_older_python_is_recreated(run_make, tmp_path):
    write_script(tmp_path / ".venv/bin/python", "exit 1")
    (tmp_path / ".venv/.created").touch()
    assert run_make(".venv/.created").returncode == 0
    assert subprocess.check_output([tmp_path / ".venv/bin/python", "-V"]).startswith(b"Python 3.15")
    assert "up to date" in run_make(".venv/.created").stdout


def test_old_python_fails_and_preserves_venv(run_make, tmp_path):
    write_script(tmp_path / ".venv/bin/python", "exit 1")
    write_script(tmp_path / "bin/old", f'exec {sys.executable} -c "import sys; sys.version_info = (3, 11); $2"')
    result = run_make("PYTHON=old", "run")
    assert result.returncode != 0
    assert "Python 3.15 is required" in result.stderr
    assert (tmp_path / ".venv/bin/python").exists()


def test_lock_file_satisfies_metadata_and_names_no_host():
    lock_text = (ROOT / "requirements.lock").read_text()
    assert "://" not in lock_text
    versions = dict(re.findall(r"^([\w.-]+)==(\S+)", lock_text, re.MULTILINE))
    project = METADATA["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values(), METADATA["build-system"]["requires"]]
    for requirement in (Requirement(line) for group in groups for line in group):
        if requirement.name != project["name"]:
            assert versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_streamlit_has_upper_bound_and_history_flag():
    from streamlit.runtime.scriptrunner import ScriptRunContext

    (requirement,) = [line for line in METADATA["project"]["dependencies"] if line.startswith("streamlit")]
    assert "<" in requirement
    assert ScriptRunContext.is_history_navigation is False


def test_declared_dependencies_equal_imported_distributions():
    """deptry 0.25 cannot replace this test: it skips each file that uses Python 3.15's unpacking in comprehensions."""
    module_names = set()
    for path in [*ROOT.glob("rte/**/*.py"), *ROOT.glob("pages/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                module_names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module_names.add(node.module)
    top_level_names = {name.partition(".")[0] for name in module_names} - sys.stdlib_module_names - {"rte"}
    distributions = packages_distributions()
    imported = {*map(canonicalize_name, distributions[name]) for name in top_level_names}

    project = METADATA["project"]
    extras = [*lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"] + extras}
    assert imported == declared - {"rte-workbench", "sentencepiece"}  # transformers imports it for some tokenizers
