"""What an audit record says of a step's arguments, such that any change to them shows."""

import dis
import hashlib
import json
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from datetime import date
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any
from uuid import uuid4

import dask.array as da
import numpy as np
import pint
import xarray as xr

from bandwise.io.files import reading

_MOST_NUMBERS_LISTED = 10_000
_NEVER_EDITED = {"bandwise", *sys.stdlib_module_names}
_INSTALLED = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))


def recorded(value: Any) -> Any:
    """A value as JSON where that holds all of it, and otherwise its fingerprint."""
    if isinstance(value, Path):
        with reading(value):
            return {"file": value.name, "fingerprint": fingerprint(value.read_bytes())}
    if isinstance(value, date):
        return value.isoformat()
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=_listed))
    except (TypeError, ValueError):
        return {"fingerprint": fingerprint(value)}


def fingerprint(value: Any) -> str:
    """A digest of any value. That of a function covers its code and all that the code names.

    What can't be looked into gets a new digest each time, so that it is never taken as unchanged.
    """
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update), protocol=5).dump(value)
    except Exception:  # an object's own pickling may raise anything
        return uuid4().hex
    return digest.hexdigest()[:32]


def _listed(value: Any) -> Any:
    if isinstance(value, pint.Quantity):
        return {"value": value.magnitude, "units": str(value.units)}
    if isinstance(value, np.ndarray | np.generic) and value.size <= _MOST_NUMBERS_LISTED:
        return value.tolist()
    raise TypeError


class _Describer(pickle.Pickler):
    """Pickles the user's own code by content, where pickle has only its name. Nothing loads it."""

    def __init__(self, file: Any, protocol: int) -> None:
        super().__init__(file, protocol)
        # Without a memo, equal values give equal bytes whether or not they are one object.
        self.fast = True
        self._seen: set[Any] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames
            return [value.co_code, value.co_consts, value.co_exceptiontable, names]
        if isinstance(value, set | frozenset):
            return sorted(map(fingerprint, value))
        if isinstance(value, xr.DataArray):
            variables = {None: value.variable, **value.coords.variables}
            return [(name, v.dims, v.data, v.attrs) for name, v in variables.items()]
        if isinstance(value, da.Array):
            # Its name says nothing of the content of a file behind it, and it may not be read.
            return uuid4().hex
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, FunctionType | type | ModuleType):
            return self._definition(value)
        wraps = "__wrapped__" in getattr(value, "__dict__", ()) and not isinstance(value, partial)
        if wraps and _is_installed(type(value).__module__):
            return [value.__wrapped__]  # such as a cached or a compiled function
        return None

    def _definition(self, value: Any) -> Any:
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else value.__module__ or ""
        name = f"{home}.{getattr(value, '__qualname__', '')}"
        if value in self._seen:
            return name
        if _is_installed(home) and "<locals>" not in name:
            return [name, _version(home)]
        self._seen.add(value)
        if isinstance(value, FunctionType):
            scope = {} if _is_installed(home) else value.__globals__
            codes = list(_codes(value.__code__))
            names = sorted({key for code in codes for key in code.co_names})
            named = [scope[key] for key in names if key in scope]
            named += [source for code in codes for source in _imported_sources(code, home)]
            enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
            named += [vars(value)] if vars(value) else []
            return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, named]
        members = {
            key: member
            for key, member in vars(value).items()
            if not key.startswith(("__", "_abc_")) or isinstance(member, FunctionType)
        }
        return [members, getattr(value, "__bases__", ())]


def _is_installed(module_name: str) -> bool:
    """Whether a module belongs to Python, to bandwise or to an installed package."""
    package = module_name.partition(".")[0]
    if package in sys.modules and package in _NEVER_EDITED:
        return True
    file = getattr(sys.modules.get(module_name), "__file__", None) or ""
    return package != "__main__" and file.startswith(_INSTALLED)


def _version(module_name: str) -> str | bytes:
    """That of an installed module's package or, if it states none, the module's source."""
    package = module_name.partition(".")[0]
    version = str(getattr(sys.modules[package], "__version__", ""))
    if version or package in _NEVER_EDITED:
        return version
    return Path(str(sys.modules[module_name].__file__)).read_bytes()


def _imported_sources(code: CodeType, home: str) -> Iterator[bytes]:
    """The user's own packages that a function imports only when it runs."""
    imports = [op.argval for op in dis.get_instructions(code) if op.opname == "IMPORT_NAME"]
    for name in imports:
        package = name.partition(".")[0]
        # What is not found by its name is a relative import.
        spec = (package and find_spec(package)) or find_spec(home.partition(".")[0])
        if spec is None or spec.name in _NEVER_EDITED or str(spec.origin).startswith(_INSTALLED):
            continue
        folders = spec.submodule_search_locations or ()
        files = sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
        yield from (file.read_bytes() for file in files or [Path(str(spec.origin))])


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)
