"""A real file system that can be made to run out of room."""

import shutil
import subprocess
from contextlib import contextmanager

ROOMY = "size=1g"


@contextmanager
def small_disk(folder):
    """Mount a tmpfs on an empty folder, and say whether that worked. It takes root on Linux."""
    is_mounted = shutil.which("mount") and _mount("-t", "tmpfs", "-o", ROOMY, "tmpfs", folder)
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


def leave_no_room(folder):
    """Shrink it to what it holds. That fails if it has grown meanwhile, so call it again."""
    if (usage := shutil.disk_usage(folder)).free:
        _mount("-o", f"remount,size={usage.used}", folder)


def make_room(folder):
    assert _mount("-o", f"remount,{ROOMY}", folder)


def _mount(*arguments):
    return subprocess.run(["mount", *arguments], capture_output=True).returncode == 0
