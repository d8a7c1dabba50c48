"""The command line, run inside this process to save its start-up."""

import io
import json
import runpy
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch


def run_json(folder, *arguments):
    """The exit code and the `--json` documents of `python -m waypost`, run in a folder."""
    argv, output, code = ["waypost", *map(str, arguments), "--json"], io.BytesIO(), 0
    stdout = io.TextIOWrapper(output, "utf-8", write_through=True)
    with (
        chdir(folder),
        patch.object(sys, "argv", argv),
        redirect_stdout(stdout),
        redirect_stderr(io.StringIO()),
    ):
        try:
            runpy.run_module("waypost", run_name="__main__")
        except SystemExit as ended:
            code = ended.code
    return code, [json.loads(line) for line in output.getvalue().splitlines()]
