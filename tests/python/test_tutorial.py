"""The small tutorial, and the examples in the manual."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread

from support import ROOT, python


def test_the_star_sharpens():
    script = ROOT / "tools/python/tutorial.py"
    subprocess.run([sys.executable, script, "--small", "--json", "result.json"], check=True)
    result = json.loads(Path("result.json").read_text())
    before, coarse, after = result["strehl"].values()
    assert before < 0.1 and before < coarse < after and 0.7 < after < 1
    status = result["status"]
    assert status["state"] == "closed" and status["matrix"]["generation"] == 3
    assert status["missed"] == status["torn"] == status["rejected"] == 0
    assert imread("star.png").std() > 0.1


@pytest.mark.parametrize("page", ["python.md", "tutorial.md"])
def test_a_pages_examples_run_one_after_another(page):
    text = (ROOT / "docs" / page).read_text()
    examples = re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)
    assert examples
    said = python("\n".join(examples), PYTHONWARNINGS="error")
    promised = re.findall(r"^ *print\(.*  # (.*)$", "\n".join(examples), re.M)
    assert said.splitlines() == promised
