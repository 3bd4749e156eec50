import re
import shutil
import subprocess
from pathlib import Path

import pytest

from driftmap_auditor.worker.gauges import HELP

HERE = Path(__file__).parent
RULES = HERE.parent.parent / "docker" / "prometheus" / "rules.yml"


@pytest.mark.parametrize(("verb", "file"), [("check", RULES), ("test", HERE / "rules_test.yml")])
def test_promtool_accepts_the_rules_and_they_fire_when_they_should(verb, file):
    if not shutil.which("promtool"):
        pytest.skip("promtool, which comes with Prometheus, is not installed")
    done = subprocess.run(["promtool", verb, "rules", file], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_rules_read_only_gauges_that_exist():
    of_the_proxy = {"config_ok"}
    assert set(re.findall(r"driftmap_(\w+)", RULES.read_text())) - of_the_proxy <= set(HELP)
