"""What an op does besides giving its results, as far as MLIR's interfaces tell."""

from __future__ import annotations

import enum

from eqopt.frontend.bindings import ir

KNOWS_EFFECTS = hasattr(getattr(ir, "MemoryEffectsOpInterface", None), "get_effects")
"""Whether these bindings can be asked. Those of LLVM 22 and before cannot."""

# What these touch is not modelled as memory in every version of MLIR.
_STATEFUL = ("tosa.custom", "tosa.variable")


class Effect(enum.Flag):
    NONE = 0
    READ = enum.auto()
    ALLOCATE = enum.auto()  # of the op's own results
    OTHER = enum.auto()  # writes, frees, may not return, or does not say


def is_pure(op: ir.Operation) -> bool | None:
    """Whether an op without regions may be merged or dropped. None if the bindings cannot tell."""
    if op.name.startswith(_STATEFUL):
        return False
    if not KNOWS_EFFECTS:
        return None
    return own_effects(op) is Effect.NONE and not is_terminator(op)


def own_effects(op: ir.Operation) -> Effect:
    """The effects of an op, apart from those of the ops in its regions."""
    if not KNOWS_EFFECTS or op.name.startswith(_STATEFUL):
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
        else:
            found |= Effect.OTHER
    return found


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
