"""Git worktrees, read from git's own files: a hook has no time to start git."""

from pathlib import Path

from waypost.domain.core.errors import InvalidInput


def in_main_worktree(location: str, project: Path) -> str:
    """The same path in the repository's main worktree. A bare repository stands in for one."""
    root = next((f for f in (project, *project.parents) if (f / ".git").exists()), None)
    if root is None or (root / ".git").is_dir() or not Path(location).is_relative_to(root):
        return location
    try:
        own = root / (root / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
        if own.is_dir() and not (own / "commondir").exists():  # a submodule
            return location
        common = (own / (own / "commondir").read_text("utf-8").strip()).resolve()
    except (OSError, ValueError) as error:
        raise InvalidInput(
            "Invalid settings",
            f"share_worktrees is set, but {root / '.git'} leads to no repository ({error}). "
            "`git worktree repair` mends that.",
        ) from error
    main = common.parent if common.name == ".git" else common
    return str(main / Path(location).relative_to(root))
