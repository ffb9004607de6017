"""How far a function's outputs may move: by the user's tolerance, or by its own fastmath flags."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eqopt.check.choices import ROUNDING_FLAGS, ZERO_FLAGS
from eqopt.check.program import Name, Program, Step
from eqopt.check.refinement import Leeway


class Freedom:
    def __init__(self, program: Program, name: Name, tolerance: float | None) -> None:
        steps = list(program.reachable_steps(name))
        self.overall = _leeway(steps, tolerance)
        self._results: dict[str, Leeway] = {}
        blocks = program.function(name).blocks
        # Through calls and memory, any op may reach any output.
        opaque = any(
            step.name in ("func.call", "tosa.variable_write")
            or any(node.type.kind == "other" for node in step.results + step.operands)
            for step in steps
            if not step.node
        )
        if len(blocks) == 1 and not opaque and self.overall != Leeway(tolerance):
            *body, last = blocks[0].steps
            for i, result in enumerate(last.operands):
                needed, behind = {result}, []
                for step in reversed(body):
                    if not needed.isdisjoint(step.results):
                        for inner in _within(step):
                            behind.append(inner)
                            needed.update(inner.operands, inner.node.args if inner.node else ())
                self._results[f"result {i}"] = _leeway(behind, tolerance)

    def of(self, label: str) -> Leeway:
        return self._results.get(label, self.overall)

    @property
    def is_all_rounded(self) -> bool:
        """Whether no output has to keep its bits."""
        return all(leeway.tolerance for leeway in self._results.values() or [self.overall])


def _within(step: Step) -> Iterator[Step]:
    steps = [step]
    for outer in steps:
        yield outer
        steps += [inner for region in outer.regions for block in region for inner in block.steps]


def _leeway(steps: Iterable[Step], tolerance: float | None) -> Leeway:
    flagged = [step.node for step in steps if step.node and step.node.attrs.get("fastmath")]
    flags = {flag for node in flagged for flag in node.attrs["fastmath"]}
    if tolerance is None and flags & ROUNDING_FLAGS:
        types = [type_ for node in flagged for type_ in (node.type, *node.head.inputs)]
        width = min((type_.width for type_ in types if type_.is_float), default=64)
        tolerance = 1e-9 if width > 32 else 1e-4 if width > 16 else 0.1
    return Leeway(tolerance, ignores_zero_sign=bool(flags & ZERO_FLAGS))
