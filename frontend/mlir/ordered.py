"""The ops that must stay as they are, though MLIR may call them pure."""

from __future__ import annotations

from eqopt.frontend.bindings import ir

STABLEHLO_WITH_EFFECTS = tuple(
    f"stablehlo.{name}"
    for names in (
        "all_gather all_reduce all_to_all collective_broadcast collective_permute reduce_scatter",
        "after_all async_done async_start create_token infeed outfeed recv send",
        "optimization_barrier rng rng_bit_generator",
    )
    for name in names.split()
)

# What TOSA's touch is not modelled as memory in every version of MLIR.
_STATEFUL = ("tosa.custom", "tosa.variable", *STABLEHLO_WITH_EFFECTS)
_PLACEMENTS = ("mhlo.sharding", "sdy.sharding", "mhlo.frontend_attributes")


def is_stateful(op: ir.Operation) -> bool:
    """Whether the op may be neither merged, dropped nor moved."""
    name = op.name
    if name == "stablehlo.custom_call":
        return any("token" in str(value.type) for value in (*op.operands, *op.results))
    return bool(name.startswith(_STATEFUL))


def is_placed(op: ir.Operation) -> bool:
    """Whether the op says where or how it must run. A rewrite would lose that."""
    attributes = op.attributes
    return len(attributes) > 0 and any(name in attributes for name in _PLACEMENTS)
