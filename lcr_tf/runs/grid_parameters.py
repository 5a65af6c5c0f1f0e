"""Validation of a grid's methods, rates and seeds, before any work starts."""

from collections.abc import Callable, Iterable, Mapping
from numbers import Integral
from typing import Any

from lcr_tf.errors import InputError
from lcr_tf.validation import check_choice, validate_seed

Factory = Callable[[], Any]
Methods = str | Mapping[str, Factory | str] | Iterable[str | Mapping[str, Factory | str]]

MAX_SEEDS = 1000  # a guard against a seed that is passed as a number of seeds


def resolve_methods(methods: Methods, built_in: Mapping[str, Factory]) -> dict[str, Factory]:
    """Resolve the `methods` of a grid to factories.

    Parameters
    ----------
    methods : str, mapping, or iterable of those
        Names of built-in methods, and mappings from a name to a factory or a built-in name. A
        factory takes no arguments and returns a new estimator.
    built_in : mapping of str to callable
        The factories of the built-in methods.

    Returns
    -------
    dict of str to callable
        The factories by name, in the order of `methods`.

    Raises
    ------
    InputError
        If `methods` is empty, a name is unknown, or a factory is not callable.
    """
    factories = {}
    for entry in [methods] if isinstance(methods, str | Mapping) else methods:
        if not isinstance(entry, str | Mapping):
            raise InputError(f"`methods` must hold names or {{name: factory}}, got {entry!r}.")
        for name, factory in ({entry: entry} if isinstance(entry, str) else entry).items():
            if isinstance(factory, str):
                check_choice("method", factory, built_in)
                factory = built_in[factory]
            if not callable(factory):
                raise InputError(
                    f"Method {name!r} needs a factory: a class, or a function of no arguments "
                    f"that returns a new estimator. Got an instance of {type(factory).__name__}."
                )
            factories[name] = factory
    if not factories:
        raise InputError(f"`methods` must name at least one method: {', '.join(built_in)}.")
    return factories


def resolve_rates(rates: Iterable[float]) -> list[float]:
    """Validate and sort the `rates` of a grid.

    Parameters
    ----------
    rates : iterable of float
        Fractions from 0 to 1.

    Returns
    -------
    list of float
        The distinct rates, rounded to 10 decimals, in ascending order.

    Raises
    ------
    InputError
        If `rates` is empty, or a rate is out of range.
    """
    unique_rates = sorted({round(float(rate), 10) for rate in rates})
    if not unique_rates or not all(0 <= rate <= 1 for rate in unique_rates):
        raise InputError(
            f"`rates` must be fractions from 0 to 1, such as 0.1 for 10%, got {unique_rates}."
        )
    return unique_rates


def resolve_seeds(seeds: int | Iterable[int], first_seed: int) -> list[int]:
    """Resolve the `seeds` of a grid to a list.

    Parameters
    ----------
    seeds : int or iterable of int
        The number of seeds, or the seeds themselves.
    first_seed : int
        The first of consecutive seeds, if `seeds` is a number.

    Returns
    -------
    list of int
        The distinct seeds.

    Raises
    ------
    InputError
        If there are none or over 1,000, or one is not an unsigned 32-bit integer.
    """
    if isinstance(seeds, int | Integral):
        _check_seed_count(int(seeds))
        unique_seeds = list(range(first_seed, first_seed + int(seeds)))
    else:
        unique_seeds = [int(seed) for seed in dict.fromkeys(seeds)]
        _check_seed_count(len(unique_seeds))
    for seed in unique_seeds:
        validate_seed(seed)
    return unique_seeds


def _check_seed_count(seed_count: int) -> None:
    if not 0 < seed_count <= MAX_SEEDS:
        raise InputError(f"`seeds` must give 1 to {MAX_SEEDS:,} seeds, got {seed_count}.")
