"""MLIR's types to ours and back."""

from __future__ import annotations

from typing import Any

from eqopt.egraph.terms.types import DYNAMIC, Type, scalar, tensor_of, vector_of
from eqopt.frontend.bindings import ir


class Types:
    """The types of one context."""

    def __init__(self, context: Any) -> None:
        self.context = context
        self.ours: dict[Any, Type] = {}
        self._theirs: dict[Type, Any] = {}

    def read(self, theirs: Any) -> Type:
        ours = self.ours.get(theirs)
        if ours is None:
            ours = self._convert(theirs)
            if self._theirs.setdefault(ours, theirs) != theirs:  # two types that print alike
                ours = scalar(f"{ours} #{len(self.ours)}")
                self._theirs[ours] = theirs
            self.ours[theirs] = ours
        return ours

    def write(self, ours: Type) -> Any:
        if ours not in self._theirs:
            self._theirs[ours] = ir.Type.parse(ours.text, self.context)
        return self._theirs[ours]

    def _convert(self, theirs: Any) -> Type:
        if isinstance(theirs, ir.RankedTensorType):
            shape = [DYNAMIC if extent < 0 else extent for extent in theirs.shape]
            encoding = None if theirs.encoding is None else str(theirs.encoding)
            return tensor_of(shape, self.read(theirs.element_type), encoding)
        if isinstance(theirs, ir.UnrankedTensorType):
            return tensor_of(None, self.read(theirs.element_type))
        if isinstance(theirs, ir.VectorType):
            return vector_of(theirs.shape, self.read(theirs.element_type), theirs.scalable_dims)
        return scalar(str(theirs))
