"""The one place where MLIR's Python package is chosen, and the context that modules live in."""

import importlib
import os
from collections.abc import Callable
from typing import Any

from eqopt.egraph.terms.errors import UsageError

DEFAULT_PACKAGE = "iree.compiler"
PACKAGE = os.environ.get("EQOPT_MLIR_PACKAGE") or DEFAULT_PACKAGE


def _load(submodule: str) -> Any:
    try:
        return importlib.import_module(f"{PACKAGE}.{submodule}")
    except (ImportError, TypeError) as error:
        raise UsageError(
            f"error: cannot import MLIR's Python bindings as '{PACKAGE}.{submodule}': {error}"
        ) from None


ir: Any = _load("ir")


def dense_caster(ir: Any) -> Callable[[Any], Any]:
    """The bindings' own downcast raises on complex elements, whenever such a constant is read."""

    def downcast(attribute: Any) -> Any:
        dense = ir.DenseElementsAttr(attribute)
        element = dense.type.element_type
        if isinstance(element, ir.FloatType):
            return ir.DenseFPElementsAttr(attribute)
        if isinstance(element, ir.IntegerType | ir.IndexType):
            return ir.DenseIntElementsAttr(attribute)
        return dense

    return downcast


_unused = [ir.Context()]  # making one takes 20 ms, so the first module gets this one
_dense_typeid = ir.Attribute.parse("dense<0> : tensor<i1>", _unused[0]).typeid
ir.register_type_caster(_dense_typeid, replace=True)(dense_caster(ir))

_kept: dict[bool, Any] = {}
_bytes_parsed = 0
_BYTES_PER_CONTEXT = 8 << 20


def passmanager() -> Any:
    return _load("passmanager")


def context(allow_unregistered: bool = False) -> Any:
    """The context for the next module. Given a module, use `module.context` instead."""
    if allow_unregistered not in _kept:
        created = _unused.pop() if _unused else ir.Context()
        created.enable_multithreading(False)  # a context that used threads hangs after a fork
        created.allow_unregistered_dialects = allow_unregistered
        _kept[allow_unregistered] = created
    return _kept[allow_unregistered]


def retire(used: Any) -> None:
    """Put no more modules into a context, which then dies with those that it has.

    A context keeps every resource for good, and renames later ones that have the same name.
    """
    for key, kept in list(_kept.items()):
        if kept is used:
            del _kept[key]


def charge(used: Any, size: int) -> None:
    """Count a source against its context: types, attributes and locations are never freed."""
    global _bytes_parsed
    _bytes_parsed += size
    if _bytes_parsed > _BYTES_PER_CONTEXT:
        _bytes_parsed = 0
        retire(used)
