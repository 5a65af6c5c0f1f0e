"""Checks of the parameters that several packages accept."""

from collections.abc import Collection

from lcr_tf.errors import InputError

MAX_SEED = 2**32 - 1  # the limit of scikit-learn's random_state


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of `choices`.

    Parameters
    ----------
    name : str
        The parameter's name, for the message.
    value : object
        The value that was received.
    choices : collection of str
        The allowed values.
    """
    if value not in choices:
        raise InputError(f"There is no {name} {value!r}. Choose from: {', '.join(choices)}.")


def validate_seed(seed: int) -> None:
    """Raise `InputError` unless `seed` is in [0, `MAX_SEED`].

    Parameters
    ----------
    seed : int
        The value that was received.
    """
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"`seed` must be from 0 to {MAX_SEED:,}, got {seed}.")
