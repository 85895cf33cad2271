"""The wheel holds everything, and works away from the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = {"app": "queryzoo", "zoo": "queryzoo/zoo", "inference": "queryzoo/inference", "eval": "queryzoo/eval"}


def test_the_wheel_built_from_the_sdist_is_whole_and_runs_the_demo(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(tmp_path / "installed")
    assert packed == {
        f"{package}/{path.relative_to(source / folder).as_posix()}"
        for folder, package in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    code = "import queryzoo.cli.main as program; print(program.__file__); program.main(['demo'])"
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "installed")}}
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True, **away).stdout
    assert printed.startswith(str(tmp_path / "installed")) and "simulated" in printed and "kayak" in printed
