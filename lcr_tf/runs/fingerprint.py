"""A hash of settings, data and user code that is the same in every process.

Pickle is unsuitable: it names a function without its body, and its bytes vary between runs.
The token format is part of every stored cell's key, so a change to it recomputes those cells.
"""

import copyreg
import functools
import hashlib
import logging
import uuid
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from lcr_tf.io.files import compute_sha256
from lcr_tf.runs.code_inspection import (
    Description,
    UninspectableError,
    describe_library_code,
    describe_user_code,
)

FINGERPRINT_LENGTH = 24

log = logging.getLogger(__name__)


def compute_fingerprint(value: Any) -> str:
    """Hash a value by its content, with the code and the data that it refers to.

    User code counts by its bytecode and by every global, closure variable and class member that
    it can read. An installed library counts by its source files, and lcr-tf's own code by name.

    Parameters
    ----------
    value : object
        Settings, arrays, tables, estimators or functions, nested to any depth. A `pathlib.Path`
        of a file counts as the file's bytes. A path in a string counts only as that string.

    Returns
    -------
    str
        24 hexadecimal digits. They are random if any part of `value` cannot be inspected, so
        such a value never matches a stored result.

    Examples
    --------
    >>> from lcr_tf.runs import compute_fingerprint
    >>> compute_fingerprint(lambda x: x + 1) == compute_fingerprint(lambda x: x + 2)
    False
    """
    digest = hashlib.sha256()
    try:
        for token in _generate_tokens(value, (), {}):
            digest.update(token.encode(errors="backslashreplace") + b"\0")
    except (UninspectableError, RecursionError) as error:
        log.warning("A method cannot be checked for changes, so it runs every time: %s.", error)
        return uuid.uuid4().hex[:FINGERPRINT_LENGTH]
    return digest.hexdigest()[:FINGERPRINT_LENGTH]


def _generate_tokens(
    value: Any, ancestor_ids: tuple[int, ...], visited_code: dict[int, int]
) -> Iterator[str]:
    """Yield the tokens of `value`, depth first. Each piece of user code is expanded once."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, complex, str, bytes):
        yield repr(value)
    elif id(value) in visited_code:
        yield f"visited {visited_code[id(value)]}"
    elif id(value) in ancestor_ids:
        yield f"parent {ancestor_ids.index(id(value))}"
    else:
        if not isinstance(value, ModuleType | FunctionType | type):
            description = _describe_value(value)
        elif (library_description := describe_library_code(value)) is not None:
            description = library_description
        else:
            visited_code[id(value)] = len(visited_code)
            description = describe_user_code(value)
        kind, parts = description
        yield f"{kind} {len(parts)}"
        for part in parts:
            yield from _generate_tokens(part, (*ancestor_ids, id(value)), visited_code)


def _describe_value(value: Any) -> Description:
    # A subclass of a container can have methods and attributes, so it takes the last branch.
    value_type = type(value)
    match value:
        case np.ndarray() if value_type in (np.ndarray, np.memmap):
            if value.dtype.hasobject:
                return "objects", [value.shape, value.tolist()]
            content = hashlib.sha256(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            return "array", [value.dtype.str, value.shape, content.hexdigest()]
        case _ if value_type in (pd.DataFrame, pd.Series):
            axes = [list(axis) for axis in value.axes]
            return "table", [axes, value.to_numpy(), *([value.attrs] if value.attrs else [])]
        case np.ndarray():  # the pickle of a subclass can omit its attributes
            return "array subclass", [value_type, np.asarray(value), getattr(value, "__dict__", {})]
        case Path():
            return "path", [compute_sha256(value) if value.is_file() else str(value)]
        case _ if value_type in (dict, MappingProxyType):
            return "mapping", list(value.items())
        case _ if value_type in (list, tuple):
            return "sequence", list(value)
        case _ if value_type in (set, frozenset):
            return "set", sorted(value, key=repr)
        case functools.partial():
            return "partial", [value.func, value.args, value.keywords]
        case MethodType():
            return "method", [value.__func__, value.__self__]
        case staticmethod() | classmethod():
            return value_type.__name__, [value.__func__]
        case property():
            return "property", [value.fget, value.fset]
        case CodeType():
            signature = [value.co_argcount, value.co_kwonlyargcount, value.co_varnames]
            body = [value.co_code, value.co_exceptiontable, value.co_consts, value.co_names]
            return "code", [*signature, *body]
    return _describe_object(value)


def _describe_object(value: Any) -> Description:
    """Describe `value` by the constructor, arguments and state that pickle would store."""
    registered_reducer = copyreg.dispatch_table.get(type(value))  # ufuncs, regular expressions
    try:
        reduction = registered_reducer(value) if registered_reducer else value.__reduce_ex__(4)
    except Exception as error:  # locks, open files and the like each raise their own error class
        raise UninspectableError(f"it refers to a {type(value).__name__}") from error
    if isinstance(reduction, str):
        return "named", [reduction, getattr(value, "__dict__", None)]
    constructor, arguments, state, list_items, dict_items = [*reduction, None, None, None][:5]
    if isinstance(state, dict):
        state = {key: state[key] for key in sorted(state, key=repr) if key != "_sklearn_version"}
    contents = (list(items) for items in (list_items, dict_items) if items)
    return "object", [constructor, arguments, state, *contents]
