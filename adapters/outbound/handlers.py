"""Loading the modules named by `--handlers`. Nothing in a definition can name one."""

import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from hashlib import sha256
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from traceback import extract_tb
from types import ModuleType

from waypost.application.dialogues.handlers import Function, Handlers
from waypost.domain.core.errors import InvalidInput


def load_handlers(modules: tuple[str, ...], project: Path) -> Handlers:
    """Load `ACTIONS` and `VALIDATORS` from each module. If two share a name, the later wins."""
    handlers = Handlers()
    for name in modules:
        module = _load(name, project)
        if not hasattr(module, "ACTIONS") and not hasattr(module, "VALIDATORS"):
            raise _unusable(name, "it defines neither ACTIONS nor VALIDATORS")
        handlers.actions.update(_functions(name, module, "ACTIONS"))
        handlers.validators.update(_functions(name, module, "VALIDATORS"))
    return handlers


def _load(name: str, project: Path) -> ModuleType:
    if name.endswith(".py") and not (project / name).is_file():
        raise _unusable(name, f"there is no file {project / name}")
    try:
        with redirect_stdout(sys.stderr):  # stdout may belong to the protocol
            if name.endswith(".py"):
                return _load_file(project / name)
            _search_in(project)
            return import_module(name)
    except SyntaxError as error:
        raise _unusable(name, f"{error.filename}:{error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:  # users' code can raise anything
        frames = [f for f in extract_tb(error.__traceback__) if f.name == "<module>"]
        where = f"{frames[-1].filename}:{frames[-1].lineno}: " if frames else ""
        raise _unusable(name, f"{where}{type(error).__name__}: {error}") from error


def _load_file(path: Path) -> ModuleType:
    name = f"waypost_handlers_{sha256(bytes(path)).hexdigest()[:12]}"
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    _search_in(path.parent)
    module = sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _search_in(folder: Path) -> None:
    """Add a folder to the end of `sys.path`, so that it cannot shadow a library imported later."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _functions(name: str, module: ModuleType, table: str) -> Mapping[str, Function]:
    functions = getattr(module, table, {})
    if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
        raise _unusable(name, f"its {table} is not a dict from names to functions")
    return functions


def _unusable(name: str, why: str) -> InvalidInput:
    return InvalidInput("Invalid settings", f"The handlers '{name}' cannot be used: {why}.")
