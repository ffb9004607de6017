"""The running totals that torch-mlir and IREE leave among linalg ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.handlers import executes
from eqopt.check.machine import Frame, Machine, numbers
from eqopt.check.program import Step
from eqopt.check.state import Buffer, Held
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, moved


@executes("tm_tensor.scan", "iree_linalg_ext.scan")
def _scan(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    """The second result holds what the body gave last, or its init if the body never ran."""
    if not step.results:
        raise Unsupported("a scan of memrefs")
    source, init, start = map(numbers, operands)
    axis, shape = step.attributes["dimension"].value, source.data.shape
    if init.data.shape != shape or start.data.shape != (*shape[:axis], *shape[axis + 1 :]):
        raise Undefined("the shapes of its operands do not agree")
    machine.foresee(source.data.size)
    result, last = Buffer.holding(init), Buffer.holding(start)
    for row in np.ndindex(start.data.shape):
        places = [(*row[:axis], at, *row[axis:]) for at in range(shape[axis])]
        terms = [_element(source, place) for place in places]
        if not step.attributes["inclusive"].value:
            terms.insert(0, _element(start, row))
        for at, place in enumerate(places):
            if at:
                (terms[at],) = machine.run(step.regions[0], frame, terms[at - 1 : at + 1])
                last.write(terms[at], row)
            result.write(terms[at], place)
    return [result.read(), last.read()]


def _element(value: Value, place: tuple[int, ...]) -> Value:
    return moved(lambda data: data[(*place, ...)], value)
