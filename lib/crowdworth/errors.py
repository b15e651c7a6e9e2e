"""The error that users can fix themselves."""


class InputError(ValueError):
    """A bad file or argument. The message names the cause and the fix; the command exits with 2."""
