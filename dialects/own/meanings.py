"""A user's function on numpy arrays, as the `compute` of a record."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import lru_cache
from typing import Any

import numpy as np

from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.own_ops import listener
from eqopt.egraph.terms.types import DYNAMIC, Type, Unfit
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, dtype_of, unsigned, wrap


@contextmanager
def users_code(place: str, what: str) -> Iterator[None]:
    """What it prints goes to standard error. If it fails, the answer is not known."""
    try:
        with redirect_stdout(sys.stderr), np.errstate(all="ignore"):
            yield
    except (Unfit, MemoryError):
        raise
    except SystemExit:
        raise EqoptError(f"{place}: error: {what} called sys.exit()") from None
    except Exception as error:
        if what not in (told := _failures_told(listener.get())):
            told.add(what)
            listener.get()(f"{place}: warning: {what} raised {type(error).__name__}: {error}")
        raise Unsupported(f"{what} failed") from None


@lru_cache(maxsize=1)
def _failures_told(hearer: object) -> set[str]:
    """One is enough: on random operands a function may fail in a thousand ways."""
    return set()


def computing(
    meaning: Callable[..., Any],
    arguments: Callable[[Head], Mapping[str, Any]],
    place: str,
    has_one_shape: bool,
) -> Callable[..., Any]:
    """Poison in an operand spreads to its lane of an elementwise op, and else to every lane."""

    def compute(head: Head, *values: Value) -> Any:
        types = head.type.parts or (head.type,)
        for type_ in (*head.inputs, *types):
            dtype_of(type_)
        if has_one_shape and len({value.data.shape for value in values}) > 1:
            raise Undefined(f"the operands of {head.op} differ in shape")
        with users_code(place, f"the meaning of {head.op}"):
            found = meaning(*map(_as_numpy, values, head.inputs), **arguments(head))
            if found is None:
                raise Unsupported(f"{head.op} has no meaning for these operands")
            parts = found if head.type.parts else (found,)
            results = [_as_held(part, type_) for part, type_ in zip(parts, types, strict=True)]
        masks = [value.mask for value in values if value.poison is not None]
        poison = np.any(masks if head.op.lanes else [mask.any() for mask in masks], axis=0)
        held = [
            Value(data, np.broadcast_to(poison, data.shape) if poison.any() else None)
            for data in results
        ]
        return tuple(held) if head.type.parts else held[0]

    return compute


def _as_numpy(value: Value, type_: Type) -> np.ndarray:
    """A copy, in the dtype that a user of numpy expects: `bool` for i1, `int8` for i8."""
    if not type_.is_int:
        return value.data.copy()
    if type_.width == 1:
        return np.asarray(value.data != 0)
    data = unsigned(value.data, type_.width) if type_.is_unsigned else value.data
    is_native = type_.width in (8, 16, 32)
    return data.astype(f"{data.dtype.kind}{type_.width // 8}" if is_native else data.dtype)


def _as_held(result: Any, type_: Type) -> np.ndarray:
    data = np.asarray(result)
    if type_.shape is not None and not type_.scalable:
        extents = zip(type_.shape, data.shape)
        if data.ndim != type_.rank or any(n not in (found, DYNAMIC) for n, found in extents):
            raise ValueError(f"its result has the shape {data.shape}, which is no {type_}")
    if type_.is_int and data.dtype.kind not in "biuO":
        raise TypeError(f"its result is of {data.dtype}, which is no {type_.element}")
    return wrap(data, type_.width) if type_.is_int else data.astype(dtype_of(type_))
