"""The errors that a user can mend. The command line prints them without a traceback."""

PASSING_FAULT_EXIT = 75  # EX_TEMPFAIL of sysexits.h


class ScriptgraphError(Exception):
    """Bad input or settings. The message names the file, the place and the remedy."""


class PassingFault(ScriptgraphError):
    """A fault that may be gone at the next try, such as a lost connection."""
