"""The one kind of error that is shown to users as it stands."""


class DefenseClawError(Exception):
    """A failure whose message names the cause and the fix, in one or two lines."""
