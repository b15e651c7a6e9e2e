"""The errors that end a command with a message instead of a traceback."""


class InputError(ValueError):
    """A bad file or argument. The message names the cause and the fix; the command exits with 2."""


class CheckFailed(Exception):
    """Something is not what it was declared to be. The command exits with 1."""
