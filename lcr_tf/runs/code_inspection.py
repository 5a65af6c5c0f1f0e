"""What the behaviour of a function, class or module depends on, for its fingerprint."""

import dis
import functools
import importlib.util
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from lcr_tf.io.files import compute_sha256

type Code = ModuleType | FunctionType | type
type Description = tuple[str, list[Any]]  # the kind of a value, and the values that it consists of

_LIBRARY_DIRECTORIES = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    *(sysconfig.get_path(name) for name in ("purelib", "platlib")),
)
# Members that the interpreter adds to a class or a module. They do not affect behaviour.
_METADATA_MEMBERS = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__firstlineno__", "__slotnames__"),
    *("__annotate_func__", "__annotations_cache__", "__static_attributes__", "_abc_impl"),
    *("__builtins__", "__cached__", "__file__", "__loader__", "__path__", "__spec__"),
    "__classdictcell__",
}
# Code that uses these can read any value, by a name that it computes.
_DYNAMIC_BUILTINS = {"globals", "eval", "exec", "__import__"}
_DYNAMIC_ATTRIBUTES = {"import_module", "modules", "__globals__", "f_globals"}
_ENVIRONMENT_NAMES = {"environ", "getenv"}
_IMMUTABLE_TYPE_FLAG = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE, which only compiled classes have


class UninspectableError(Exception):
    """The inputs of a value cannot be listed, so it must be assumed to have changed."""


def describe_library_code(code: Code) -> Description | None:
    """Describe code of lcr-tf or of an installed library by its name.

    Parameters
    ----------
    code : module, function or class
        The code to describe.

    Returns
    -------
    Description or None
        None for user code, and for closures and local classes, which a name does not identify.
    """
    if isinstance(code, FunctionType):
        # functools.wraps overwrites __module__ and __qualname__, but not these.
        module_name, name = str(code.__globals__.get("__name__")), code.__code__.co_qualname
    elif isinstance(code, ModuleType):
        module_name, name = code.__name__, ""
    else:
        module_name, name = str(code.__module__), code.__qualname__
    if "<" in name or module_name == "__main__":
        return None
    if isinstance(code, type) and not _is_defined_in_module(code):
        return None
    package = module_name.partition(".")[0]
    if package == "lcr_tf":
        return "ours", [name]  # without the module, so that moved code keeps its stored cells
    source_hashes = _hash_library(package)
    return None if source_hashes is None else ("installed", [module_name, name, *source_hashes])


def describe_user_code(code: Code) -> Description:
    """Describe code by its bytecode and by every value that it can read.

    Parameters
    ----------
    code : module, function or class
        The code to describe.

    Returns
    -------
    Description
        For a module or a class, all of its members.

    Raises
    ------
    UninspectableError
        If a function computes the names that it reads, or imports user code in its body.
    """
    members = {name: value for name, value in vars(code).items() if name not in _METADATA_MEMBERS}
    if isinstance(code, FunctionType):
        defaults = [code.__defaults__, code.__kwdefaults__]
        return "function", [code.__code__, *defaults, members, *_collect_inputs(code)]
    if isinstance(code, ModuleType):
        return "module", [members]
    return "class", [type(code), code.__bases__, members]


def _is_defined_in_module(class_: type) -> bool:
    """Return False for a class that a library's factory made, whose `__module__` is misleading."""
    if class_.__flags__ & _IMMUTABLE_TYPE_FLAG:
        return True
    try:
        return attrgetter(class_.__qualname__)(sys.modules[class_.__module__]) is class_
    except KeyError, AttributeError:
        return False


def _collect_inputs(function: FunctionType) -> Iterator[Any]:
    """Yield the globals, closure variables, libraries and environment that `function` reads."""
    code_objects = list(_iterate_code_objects(function.__code__))
    instructions = [
        instruction
        for code in code_objects
        for instruction in dis.get_instructions(code)
        if instruction.opcode in dis.hasname
    ]
    all_names = {instruction.argval for instruction in instructions}
    global_names = {item.argval for item in instructions if "ATTR" not in item.opname}
    if dynamic_names := global_names & _DYNAMIC_BUILTINS | all_names & _DYNAMIC_ATTRIBUTES:
        raise UninspectableError(f"{function.__qualname__} uses {min(dynamic_names)}")
    # pandas reads a variable that a query string names, as in "depth < @LIMIT".
    global_names.update(re.findall(r"@(\w+)", repr([code.co_consts for code in code_objects])))
    for name in sorted(global_names & function.__globals__.keys()):
        yield name, function.__globals__[name]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # the variable has not been assigned yet
            yield cell.cell_contents
    for instruction in instructions:
        if instruction.opname == "IMPORT_NAME":
            if (source_hashes := _hash_library(instruction.argval.partition(".")[0])) is None:
                raise UninspectableError(f"{function.__qualname__} imports {instruction.argval}")
            yield source_hashes
    if all_names & _ENVIRONMENT_NAMES:
        yield sorted(os.environ.items())
    if "argv" in all_names:
        yield sys.argv[1:]


def _iterate_code_objects(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and that of the functions and classes in it at any depth."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_code_objects(constant)


@functools.cache
def _hash_library(package: str) -> tuple[str, ...] | None:
    """Hash the source of an installed top-level package. Return None if it is user code."""
    try:
        spec = importlib.util.find_spec(package)
    except ValueError:  # a module that was made at run time
        return None
    if spec is None:
        return None
    locations = list(spec.submodule_search_locations or [str(spec.origin)])
    if all(location.startswith(_LIBRARY_DIRECTORIES) for location in locations):
        paths = [Path(location) for location in locations]
        files = [file for path in paths for file in (path, *path.rglob("*.py")) if file.is_file()]
        return (compute_sha256(sorted(files)),)
    is_standard = package in sys.stdlib_module_names and (
        not spec.has_location or locations[0].startswith(sys.base_prefix)
    )
    return () if is_standard or package == "lcr_tf" else None
