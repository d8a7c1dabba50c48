"""What the folders promise, beyond the imports that `lint-imports` holds."""

import ast
import subprocess
import sys

import pytest

from tests.fixtures.every_kind import STARTERS
from tests.fixtures.project import ROOT

LAYERS = ("domain", "projections", "application", "adapters")
MAX_LOOSE_MODULES = 5


def test_an_init_file_only_describes_its_package_and_exports_names():
    files = [path for layer in LAYERS for path in (ROOT / layer).rglob("__init__.py")]
    assert len(files) > len(LAYERS)
    for path in files:
        module = ast.parse(path.read_text("utf-8"))
        assert ast.get_docstring(module), path
        for statement in module.body[1:]:
            is_export = ast.unparse(statement).startswith("__all__ = ")
            assert is_export or isinstance(statement, ast.ImportFrom), path


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_has_few_modules_outside_its_packages(layer):
    assert len(list((ROOT / layer).glob("[!_]*.py"))) <= MAX_LOOSE_MODULES


def test_the_module_paths_that_users_files_name_still_work(place):
    """An installed script imports the entry point, and a client's config names the handlers."""
    place.define("expenses.yml", (STARTERS / "definitions/expenses.yml").read_text("utf-8"))
    script = "from waypost.adapters.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "chat", "--handlers", "waypost.adapters.starters.expenses"],
        input="check budget\nmeals\n",
        cwd=place.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "600" in done.stdout


def test_a_program_that_calls_main_outlives_the_command(place):
    """Were it ended with the command, a test that does this would end pytest with exit code 0."""
    script = (
        "import contextlib; from waypost.adapters.cli import main\n"
        "with contextlib.suppress(SystemExit): main()\n"
        "print('still here')"
    )
    line = [sys.executable, "-c", script, "runs"]
    done = subprocess.run(line, cwd=place.folder, capture_output=True, text=True)
    assert done.stdout.endswith("still here\n"), done.stderr
