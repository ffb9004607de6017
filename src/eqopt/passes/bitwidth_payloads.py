"""The stored integers of constants, at another width."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.uint8]  # one little-endian integer to a row


def storage_bytes(width: int) -> int:
    return (width + 7) // 8


@dataclass(frozen=True)
class Resize:
    """Extension or truncation from one width to another."""

    source: int
    target: int
    signedness: str  # "" for signless, "s" or "u", as in the type's name

    @property
    def alignment(self) -> int:
        """The size of a new element rounded up to a power of two, and at most 64."""
        return min(1 << (storage_bytes(self.target) - 1).bit_length(), 64)

    @property
    def _target_has_sign(self) -> bool:
        """A signless i1 is a truth value, which reads as 0 or 1."""
        return self.signedness == "s" or (self.signedness == "" and self.target > 1)

    def decimal(self, text: str) -> tuple[str, bool]:
        """The new text of a number as MLIR prints it, and whether its value has changed."""
        if self.target >= self.source:
            return text, False
        value = int(Decimal(text))  # int() and str() refuse thousands of digits
        kept = value & ((1 << self.target) - 1)
        if self._target_has_sign and kept >> (self.target - 1):
            kept -= 1 << self.target
        return str(Decimal(kept)), kept != value

    def buffer(self, data: bytes) -> tuple[Rows, bool]:
        """The new elements of a raw buffer, and whether any value has changed."""
        stored = np.frombuffer(data, np.uint8).reshape(-1, storage_bytes(self.source))
        size = storage_bytes(max(self.source, self.target))
        values = _extended(stored, self.source, size, self.signedness != "u")
        narrowed = self.target < self.source
        kept = values[:, : storage_bytes(self.target)].copy() if narrowed else values
        changed = narrowed and not np.array_equal(
            _extended(kept, self.target, size, self._target_has_sign), values
        )
        if padding := -self.target % 8:
            kept[:, -1] &= 0xFF >> padding
        return kept, changed


def _extended(rows: Rows, width: int, size: int, has_sign: bool) -> Rows:
    """The low `width` bits of each row, extended to `size` bytes."""
    top, padding = storage_bytes(width) - 1, -width % 8
    result = np.zeros((len(rows), size), np.uint8)
    result[:, :top] = rows[:, :top]
    highest = (rows[:, top] << padding).view(np.int8 if has_sign else np.uint8)
    result[:, top] = (highest >> padding).view(np.uint8)
    if has_sign and size > top + 1:
        result[:, top + 1 :] = (highest >> 7).view(np.uint8)[:, None]
    return result
