"""What an op does besides giving its results, as far as MLIR's interfaces tell."""

from __future__ import annotations

from eqopt.egraph.terms.ssa import Effect
from eqopt.frontend.bindings import ir
from eqopt.frontend.hlo.counting import counting_of
from eqopt.frontend.mlir.blocks import visits_of
from eqopt.frontend.mlir.ordered import is_stateful

KNOWS_EFFECTS = hasattr(getattr(ir, "MemoryEffectsOpInterface", None), "get_effects")
"""Whether these bindings can be asked. Those of LLVM 22 and before cannot."""

# Any other op with a region may loop for ever, which counts as an effect.
_TERMINATING = (
    *("affine.", "linalg.", "tensor.", "vector.mask", "tosa.cond_if", "memref.alloca_scope"),
    *("scf.if", "scf.index_switch", "scf.for", "scf.parallel", "scf.reduce", "scf.execute_region"),
    *("stablehlo.case", "stablehlo.if", "stablehlo.reduce", "stablehlo.scatter", "stablehlo.sort"),
    *("stablehlo.map", "stablehlo.select_and_scatter"),
)


def is_pure(op: ir.Operation) -> bool | None:
    """Whether an op without regions may be merged or dropped. None if the bindings cannot tell."""
    if is_stateful(op):
        return False
    if not KNOWS_EFFECTS:
        return None
    return own_effects(op) is Effect.NONE and not is_terminator(op)


def own_effects(op: ir.Operation) -> Effect:
    """The effects of an op, apart from those of the ops in its regions."""
    if not KNOWS_EFFECTS or is_stateful(op):
        return Effect.OTHER
    try:
        instances = ir.MemoryEffectsOpInterface(op, op.context).get_effects()
    except ValueError:  # the op does not implement the interface
        return Effect.NONE if _has_trait(op, "RecursiveMemoryEffectsTrait") else Effect.OTHER
    found = Effect.NONE
    for instance in instances:
        if instance.effect == ir.MemoryEffect.Read:
            found |= Effect.READ
        elif instance.effect == ir.MemoryEffect.Allocate and _is_result(instance.value, op):
            found |= Effect.ALLOCATE
        elif instance.effect != ir.MemoryEffect.Allocate and _is_memref(instance.value):
            found |= Effect.WRITE
        else:
            found |= Effect.OTHER
    return found


def always_ends(op: ir.Operation) -> bool:
    """Whether an op with regions comes to an end if the ops in them do."""
    if op.name == "stablehlo.while":
        return counting_of(op) is not None
    regions = [region for region in op.regions if len(region.blocks) > 1]
    has_cycle = any(visit.in_cycle for region in regions for visit in visits_of(region))
    return op.name.startswith(_TERMINATING) and not has_cycle


def is_terminator(op: ir.Operation) -> bool:
    return _has_trait(op, "IsTerminatorTrait")


def is_isolated(op: ir.Operation) -> bool:
    """Whether the op's regions may not use values from outside. True if that is not known."""
    if not hasattr(ir, "IsIsolatedFromAboveTrait"):
        return not op.name.startswith(("scf.", "affine.", "linalg.", "tensor."))
    return _has_trait(op, "IsIsolatedFromAboveTrait") or not op.context.is_registered_operation(
        op.name
    )


def _has_trait(op: ir.Operation, name: str) -> bool:
    trait = getattr(ir, name, None)
    return trait is not None and bool(op.operation.has_trait(trait))


def _is_result(value: ir.Value | None, op: ir.Operation) -> bool:
    return value is not None and any(value == result for result in op.results)


def _is_memref(value: ir.Value | None) -> bool:
    return value is not None and isinstance(value.type, (ir.MemRefType, ir.UnrankedMemRefType))
