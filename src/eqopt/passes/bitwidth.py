"""`--convert-int-bitwidth`: every integer type of some widths becomes one of other widths."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from eqopt.egraph.terms.errors import UsageError

DEFAULT_MAPPING = "4:8,48:64"

_MAX_WIDTH = (1 << 24) - 1  # MLIR's own
_RESERVED = {1: "conditions and flags", 32: "axes and enumerations", 64: "sizes and indices"}


def parse_mapping(text: str) -> dict[int, int]:
    """The widths of `SRC:DST[,SRC:DST...]`."""
    if not text.strip():
        raise _refusal(f"the list is empty; expected SRC:DST[,SRC:DST...], as in {DEFAULT_MAPPING}")
    mapping: dict[int, int] = {}
    for item in text.split(","):
        pair = re.fullmatch(r"\s*([0-9]{1,30})\s*:\s*([0-9]{1,30})\s*", item)
        if not pair:
            raise _refusal(f"'{item}' is malformed; expected SRC:DST, as in 4:8")
        if int(pair[1]) in mapping:
            raise _refusal(f"the source width {int(pair[1])} is given twice")
        mapping[int(pair[1])] = int(pair[2])
    _check(mapping)
    return mapping


def convert(module: Any, mapping: Mapping[int, int], note: Callable[[str], None]) -> Any:
    """A verified module with the widths converted. `module` is not changed."""
    from eqopt.passes.bitwidth_rewrite import Rewrite  # a mere mapping needs no numpy and no MLIR

    _check(mapping)
    changes = {source: target for source, target in mapping.items() if source != target}
    return Rewrite(module, changes, note).run() if changes else module


def _check(mapping: Mapping[int, int]) -> None:
    for source, target in mapping.items():
        for width in (source, target):
            if not 1 <= width <= _MAX_WIDTH:
                raise _refusal(f"the width {width} is not from 1 to MLIR's maximum, {_MAX_WIDTH}")
        if source in _RESERVED:
            raise _refusal(
                f"the source width {source} cannot be converted: {_RESERVED[source]} use it"
            )


def _refusal(cause: str) -> UsageError:
    return UsageError(f"error: --convert-int-bitwidth: {cause}")
