"""A broken PyTorch or GPU never blocks a model that the CPU can run. Each test imports PyTorch in a new process."""

import ast
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CPU_ONLY_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
TORCH_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
PAIR = ("A man is playing a guitar on stage.", "A man is making music.")


@pytest.fixture
def run_with_gpu_driver(tmp_path):
    (tmp_path / "nvidia-smi").touch(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}
    environment["CUDA_VISIBLE_DEVICES"] = ""
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True
    )


@pytest.fixture
def broken_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise OSError('libcudnn.so.9: cannot open shared object file')")


def test_broken_torch_falls_back_with_one_message(run_with_gpu_driver, broken_torch):
    result = run_with_gpu_driver("-m", "rte", "judge", *PAIR, "--model", CPU_ONLY_MODEL, "--proof")
    assert result.stdout.startswith("Entailment")
    assert [line for line in result.stderr.splitlines() if "GPU" in line or "Traceback" in line] == [
        "The GPU cannot be used (OSError: libcudnn.so.9: cannot open shared object file), "
        "so the neural model runs on the CPU."
    ]


def test_broken_torch_does_not_break_spacy(run_with_gpu_driver, broken_torch):
    result = run_with_gpu_driver(
        "-c", "import rte; print(rte.judge('It rained.', 'It rained.', system='lexical').label)"
    )
    assert result.stdout == "entailment\n", result.stderr


def test_torch_model_with_broken_torch_suggests_reinstall(run_with_gpu_driver, broken_torch):
    result = run_with_gpu_driver("-m", "rte", "judge", *PAIR, "--model", TORCH_MODEL)
    assert result.returncode == 2
    assert "pip install --force-reinstall torch" in result.stderr
    assert "Traceback" not in result.stderr and "rte setup" not in result.stderr and "corrupt" not in result.stderr


@pytest.mark.parametrize(
    "failure_code",
    [
        "import torch; torch.cuda.is_available = lambda: True",  # the test kernel fails
        "from rte.systems.neural import devices; devices.select_device = lambda: 'cuda'",  # only the model fails
    ],
)
def test_failing_gpu_falls_back_with_one_message(run_with_gpu_driver, failure_code):
    code = (
        f"{failure_code}; import rte; print(rte.evaluate('starter', model='{CPU_ONLY_MODEL}', cache=False).signature)"
    )
    result = run_with_gpu_driver("-c", code)
    assert "arithmetic=float32,device=cpu" in result.stdout, result.stderr
    assert result.stderr.count("UserWarning: The GPU cannot be used") == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the variable limits x86 instruction sets")
def test_compiled_model_key_depends_on_instruction_set(run_python):
    code = "from rte.systems.neural.openvino_backend.openvino_runtime import get_instruction_set, get_target_key"
    code += "; print(get_instruction_set(), get_target_key())"
    sse41, avx2 = (run_python(code, ONEDNN_MAX_CPU_ISA=level).rsplit(maxsplit=1) for level in ("SSE41", "AVX2"))
    assert sse41[0].endswith("SSE4.1") and avx2[0].endswith("AVX2")
    assert sse41[1] != avx2[1]


def test_gpu_backend_imports_only_python_312_syntax(run_python):
    code = """
import sys, rte.systems.neural.devices, rte.systems.neural.transformers_backend
print(*(module.__file__ for name, module in sys.modules.items() if name.partition(".")[0] == "rte"), sep="\\n")"""
    paths = run_python(code).splitlines()
    assert len(paths) > 10
    for path in paths:
        ast.parse(Path(path).read_text(encoding="utf-8"), path, feature_version=(3, 12))
