import os
import subprocess
import sys

import pytest

SCRIPT = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
from rte.core import cpu
cpu.configure_openmp()
print(cpu.count_available_cores(), cpu.get_thread_count(), "GOMP_SPINCOUNT" in os.environ)
"""


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
@pytest.mark.parametrize(
    ("user_environment", "expected"),
    [({}, "1 1 True"), ({"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "ACTIVE"}, "1 3 False")],
)
def test_thread_count_follows_affinity_unless_overridden(user_environment, expected):
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name} | user_environment
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True).strip() == expected
