"""Calling a native constraint or rewrite, with attributes as Python's own values."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from eqopt.egraph.terms.attributes import LITERAL, dense_array
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.own.pdl import views
from eqopt.rules.natives import Native

ATTRIBUTE, TYPES = "!pdl.attribute", "!pdl.range<type>"


def caller(native: Native, takes: Sequence[str], gives: Sequence[str]) -> Callable[..., Any]:
    """It gives a tuple of results, or if PDL expects none, whether the constraint holds."""

    def call(*arguments: Any) -> Any:
        texts = [text for text, kind in zip(arguments, takes) if kind == ATTRIBUTE]
        found = native(*map(_for_python, arguments, takes))
        if not gives:
            return bool(found)
        if found is None:
            raise Unfit(native.name)
        found = found if len(gives) > 1 else (found,)
        return tuple(_for_pdl(*pair, texts) for pair in zip(found, gives, strict=True))

    call.__name__ = native.name
    return call


def _for_python(argument: Any, kind: str) -> Any:
    if kind != ATTRIBUTE:
        return views.parts(argument) if kind == TYPES else argument
    attribute = views.parsed(argument)
    if isinstance(attribute, (ir.BoolAttr, ir.IntegerAttr, ir.FloatAttr)):
        return attribute.value
    if isinstance(attribute, ir.DenseElementsAttr):
        return views.value_of(argument, LITERAL)
    return dense_array("").read(argument) if re.match(r"array<i(?!1\b)", argument) else argument


def _for_pdl(result: Any, kind: str, texts: Sequence[str]) -> Any:
    """A number, or a tuple of them, takes the type of the first argument of its kind."""
    if kind != ATTRIBUTE:
        return views.bundled(*result) if kind == TYPES else result

    def type_in(pattern: str, otherwise: str) -> str:
        return next((found[1] for text in texts if (found := re.match(pattern, text))), otherwise)

    if isinstance(result, Literal):
        return views.text_of(result, LITERAL)
    if isinstance(result, (bool, np.bool_)):
        result = str(result).lower()
    elif isinstance(result, (int, np.integer)):
        result = f"{result} : " + type_in(r"-?\d+ : ([su]?i\w+)$", "i64")
    elif isinstance(result, (float, np.floating)):
        result = f"{result:.17e} : " + type_in(r"\S+ : (b?f\d\w*)$", "f64")
    elif isinstance(result, tuple):
        result = dense_array(type_in(r"array<(i\d+)", "i64")).write(result)
    return str(views.parsed(result))
