"""A fresh home for a real client, in which it knows only the scripted model."""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

from tests.fixtures.git import Repo

PROGRAMS = {
    "codex": ".bin/codex",
    "gemini": ".bin/gemini",
    "opencode": "opencode-linux-x64/bin/opencode",
}
"""Where npm puts each, in `node_modules`."""

USD_PER_MILLION = {"input": 10, "output": 100}
"""What opencode is told that the model costs."""


def why_not(client):
    """Why a client may not be started here, if it may not."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        return "real clients run only in a loopback-only network; use tests/real_clients/run"
    if not (os.environ.get("WAYPOST_TEST_CLIENTS") and _program(client).exists()):
        return f"{client} is not installed in WAYPOST_TEST_CLIENTS; use tests/real_clients/run"
    return None


def environment(client, home, project, url, logged_in=True):
    """Write the client's settings, and give an environment that is built from nothing."""
    assert why_not(client) is None
    programs, node = home / "bin", Path(shutil.which("node")).resolve()
    programs.mkdir(parents=True, exist_ok=True)
    for name, target in {client: _program(client), "node": node}.items():
        (programs / name).unlink(missing_ok=True)
        (programs / name).symlink_to(target)
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), "/usr/bin", "/bin"])
    files, variables = _SETTINGS[client](str(project), url, logged_in)
    files[".profile"] = f"PATH={path}\n"  # Codex runs commands in a login shell
    files[".gitconfig"] = "[user]\nname = Test\nemail = test@example.com\n"
    Repo(home).write({n: f if isinstance(f, str) else json.dumps(f) for n, f in files.items()})
    return {"HOME": str(home), "PATH": path, "LANG": "C.UTF-8", **variables}


def _program(client):
    return Path(os.environ["WAYPOST_TEST_CLIENTS"], "node_modules", PROGRAMS[client]).absolute()


def _codex(project, url, logged_in):
    config = f"""
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = {{plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false}}
projects."{project}".trust_level = "trusted"
sandbox_workspace_write.exclude_slash_tmp = true  # where the tests have their folders
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
    return {".codex/config.toml": config}, {"SCRIPTED_KEY": "dummy"} if logged_in else {}


def _gemini(project, url, logged_in):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-flash"},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
    }
    files = {
        ".gemini/settings.json": settings,
        ".gemini/trustedFolders.json": {project: "TRUST_FOLDER"},
    }
    key = {"GEMINI_API_KEY": "dummy"} if logged_in else {}
    return files, {"GOOGLE_GEMINI_BASE_URL": url, **key}


def _opencode(_, url, logged_in):
    limit = {"context": 200_000, "output": 8_000}  # without it, opencode reports no cost
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1"},
        "models": {"model": {"tool_call": True, "cost": USD_PER_MILLION, "limit": limit}},
    }
    settings = {"enabled_providers": ["scripted"], "autoupdate": False, "share": "disabled"}
    if logged_in:
        settings |= {"provider": {"scripted": provider}, "model": "scripted/model"}
    off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
    variables = {f"OPENCODE_DISABLE_{name}": "true" for name in off}
    return {".config/opencode/opencode.json": settings}, variables | {"npm_config_offline": "true"}


_SETTINGS = {"codex": _codex, "gemini": _gemini, "opencode": _opencode}
