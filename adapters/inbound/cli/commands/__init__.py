"""One module for each command, named after it. `groups.py` lists them by task.

A command's `--help` and the shell's completion import it, so each imports what is heavy inside
its function.
"""
