"""One module for each command, named after it, whose `command` is found without being registered.

`waypost --help` imports them all, so each imports what is heavy inside its function.
"""
