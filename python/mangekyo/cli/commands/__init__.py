"""One module a command, each with a click command called `command`.

`--help` imports them all, so they import the API inside their functions.
"""
