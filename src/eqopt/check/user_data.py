"""The user's own arrays, as the arguments of a function."""

from __future__ import annotations

import io
import os
import re
import zipfile
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.machine import MOST_ELEMENTS
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.types import Type, Unfit, erases, tensor_of
from eqopt.egraph.terms.values import Value, dtype_of, wrap
from eqopt.frontend.text.reading import read_file

Inputs = str | os.PathLike[str] | Sequence[Any]
"""An `.npz` file, or the arrays themselves."""

_LARGEST_ARRAY = 16 * MOST_ELEMENTS + 2**16  # bytes, with its header


def arguments_from(inputs: Inputs, types: Sequence[Type], function: str) -> list[Value]:
    if isinstance(inputs, (str, os.PathLike)):
        origin, arrays = os.fspath(inputs), _read(os.fspath(inputs))
    else:
        origin, arrays = "<inputs>", {str(i): np.asarray(array) for i, array in enumerate(inputs)}
    if len(arrays) != len(types):
        raise EqoptError(
            f"{origin}: error: there are {len(arrays)} arrays, but {function} takes {len(types)}"
        )
    values = []
    for place, ((name, array), type_) in enumerate(zip(arrays.items(), types)):
        try:
            values.append(_value(array, type_))
        except Unfit as cause:
            raise EqoptError(
                f"{origin}: error: array '{name}' ({array.dtype}, shape {list(array.shape)}) "
                f"cannot be %arg{place}: {type_} of {function}: {cause}"
            ) from None
    return values


def _read(path: str) -> dict[str, np.ndarray]:
    """In the order of their numbers if they are named `arr_0` or `arg0`, or else as saved."""
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(read_file(path))) as archive:
            assert archive.zip is not None
            if any(member.file_size > _LARGEST_ARRAY for member in archive.zip.infolist()):
                raise ValueError(f"an array has more than {MOST_ELEMENTS} elements")
            names = list(archive.files)
            if all(re.fullmatch(r"(arr_|%?arg_?)\d+", name) for name in names):
                names.sort(key=lambda name: int(re.sub(r"\D", "", name)))
            return {name: np.asarray(archive[name]) for name in names}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise EqoptError(
            f"{path}: error: cannot read: {error}\n"
            "note: save one array of numbers for each argument, with numpy.savez"
        ) from None


def _value(array: np.ndarray, type_: Type) -> Value:
    dtype = dtype_of(type_)
    if not erases(tensor_of(array.shape, type_.element), type_):
        raise Unfit("the shapes differ")
    if array.dtype.type is np.void and not array.dtype.names and array.itemsize == dtype.itemsize:
        array = array.view(dtype)  # numpy saves bfloat16 as raw bytes
    if not type_.is_int:
        if not np.can_cast(array.dtype, complex if type_.is_complex else float, "same_kind"):
            raise Unfit("its elements are no such numbers")
        with np.errstate(all="ignore"):
            return Value(array.astype(dtype))
    if not np.can_cast(array.dtype, np.int64, "same_kind"):
        raise Unfit("its elements are no integers")
    least = 0 if type_.is_unsigned else -(2 ** (type_.width - 1))
    if array.size and not least <= int(array.min()) <= int(array.max()) < 2**type_.width:
        raise Unfit("a number is out of range")
    return Value(wrap(array, type_.width))
