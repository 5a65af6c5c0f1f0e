"""The errors that a user can correct. The command line prints them with no traceback."""

from collections.abc import Iterable


class InputError(ValueError):
    """A file or a parameter is invalid. The message gives the location and the remedy."""


class DataNotFoundError(InputError):
    """A named data set is not on this machine and could not be downloaded."""


class NoSignalError(InputError):
    """The tags are indistinguishable from random ones, so no model can be trained on them."""


def format_truncated_list(names: Iterable[object], limit: int = 5) -> str:
    """Format names for a message, as in ``'a', 'b' and 3 more``.

    Parameters
    ----------
    names : iterable
        The items, each of which is converted to a string.
    limit : int, default 5
        The number of items to quote.

    Returns
    -------
    str
        The first `limit` items, and the number of the others.
    """
    quoted = [repr(str(name)) for name in names]
    remainder = f" and {len(quoted) - limit} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + remainder
