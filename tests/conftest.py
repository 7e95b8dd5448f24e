"""Fixtures for the tests that drive the built command."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def build():
    """The build folder under test: $SANCHOR_BUILD, or build/release."""
    return Path(os.environ.get("SANCHOR_BUILD", ROOT / "build/release")).resolve()


@pytest.fixture(scope="session")
def sanchor(build):
    """Runs the command and checks its exit code."""

    def run(*arguments, code=0, **options):
        command = [build / "sanchor", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert result.returncode == code, result.stderr
        return result

    return run


@pytest.fixture
def run_study(build, tmp_path):
    """Runs a script of tools/studies with its work in tmp_path/work, and checks its exit code."""

    def run(script, *options, code=0):
        shared = ["--work", tmp_path / "work", "--sanchor", build / "sanchor", "--device", "cpu", "--threads", 1]
        command = [sys.executable, ROOT / "tools/studies" / script, *shared, *options]
        result = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False)
        assert result.returncode == code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def data():
    """The public recordings: $SANCHOR_DATA, or ../shared/data. Tests that need them skip without."""
    folder = Path(os.environ.get("SANCHOR_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"no recordings in {folder}")
    return folder


@pytest.fixture(scope="session")
def cache(build):
    """The build's CMake variables."""
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE))


@pytest.fixture(scope="session")
def unsanitized(cache):
    if cache["SANCHOR_SANITIZE"]:
        pytest.skip("only a sanitized program can load a sanitized library")


@pytest.fixture(scope="session")
def package(build, unsanitized, tmp_path_factory):
    """The Python package, laid out as in a wheel."""
    folder = tmp_path_factory.mktemp("python")
    subprocess.run(["cmake", "--install", build, "--component", "python", "--prefix", folder], check=True)
    sys.path.insert(0, str(folder))
    return importlib.import_module("sanchor")
