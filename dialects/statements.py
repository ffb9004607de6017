"""The ops that are no terms, each with the inherent attributes whose meaning eqopt knows.

An op with any other inherent attribute is neither edited nor evaluated.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

from eqopt.dialects.affine.maps import AffineMap, IntegerSet
from eqopt.egraph.terms.attributes import (
    BOOL,
    LITERAL,
    NESTED_INTS,
    TEXT,
    UNIT,
    Attr,
    dense_array,
    integer,
)

_NUMBERS = dense_array("i64")
_MAP = Attr(AffineMap.parse, repr)
_MAPS = Attr(lambda text: tuple(map(AffineMap.parse, re.findall(r"affine_map<.*?\)>", text))), str)
_FLAGS = Attr(
    lambda text: tuple(flag == "true" for flag in re.findall(r"\w+", text)),
    lambda flags: f"[{', '.join(map(BOOL.write, flags))}]",
)
_KEPT = TEXT.optional()
"""It tells nothing of the values, and a rule that rebuilds the op keeps it."""

_ALIGNED = {"alignment": integer("i64").optional()}
_STREAMED = {**_ALIGNED, "nontemporal": _KEPT}
_SLICE = dict.fromkeys(("static_offsets", "static_sizes", "static_strides"), _NUMBERS)
_PREFETCH = dict.fromkeys(("isDataCache", "isWrite", "localityHint"), _KEPT)
_CALL = dict.fromkeys(("arg_attrs", "res_attrs", "no_inline"), _KEPT)
_TRANSFER = {"in_bounds": _FLAGS, "permutation_map": _MAP}


def _each(dialect: str, names: str, attrs: Mapping[str, Attr]) -> dict[str, Mapping[str, Attr]]:
    return {f"{dialect}.{name}": attrs for name in names.split()}


STATEMENTS: dict[str, Mapping[str, Attr]] = {
    **_each("affine", "load store vector_load vector_store", {"map": _MAP, **_ALIGNED}),
    "affine.for": {"lowerBoundMap": _MAP, "upperBoundMap": _MAP, "step": integer("index")},
    "affine.if": {"condition": Attr(IntegerSet.parse, repr)},
    "affine.parallel": {
        "lowerBoundsMap": _MAP,
        "upperBoundsMap": _MAP,
        "lowerBoundsGroups": LITERAL,
        "upperBoundsGroups": LITERAL,
        "steps": NESTED_INTS,
        "reductions": TEXT,
    },
    "affine.prefetch": {"map": _MAP, **_PREFETCH},
    "affine.dma_start": dict.fromkeys(("src_map", "dst_map", "tag_map"), _KEPT),
    "affine.dma_wait": {"tag_map": _KEPT},
    **_each("affine", "max min", {"map": TEXT}),
    "affine.yield": {},
    "bufferization.alloc_tensor": {"memory_space": _KEPT},
    "bufferization.materialize_in_destination": {"restrict": UNIT, "writable": UNIT},
    "bufferization.to_buffer": {"read_only": UNIT},
    "bufferization.to_tensor": {"restrict": UNIT, "writable": UNIT},
    "cf.assert": {"msg": TEXT},
    "cf.br": {},
    "cf.cond_br": {"branch_weights": _KEPT},
    "cf.switch": {"case_values": LITERAL.optional(), "case_operand_segments": dense_array("i32")},
    "func.call": {"callee": TEXT, **_CALL},
    "func.return": {},
    "iree_linalg_ext.scan": {"dimension": integer("i64"), "inclusive": BOOL},
    "linalg.generic": {
        "indexing_maps": _MAPS,
        "iterator_types": TEXT,
        **dict.fromkeys(("doc", "library_call"), _KEPT),
    },
    **_each("memref", "alloc alloca assume_alignment realloc", _ALIGNED),
    **_each("memref", "alloca_scope alloca_scope.return cast copy dealloc dim rank", {}),
    **_each("memref", "dma_start dma_wait extract_strided_metadata memory_space_cast", {}),
    **_each("memref", "extract_aligned_pointer_as_index reshape view", {}),
    **_each("memref", "reinterpret_cast subview", _SLICE),
    "memref.atomic_rmw": {"kind": TEXT},
    "memref.collapse_shape": {"reassociation": NESTED_INTS},
    "memref.expand_shape": {"reassociation": NESTED_INTS, "static_output_shape": _NUMBERS},
    "memref.get_global": {"name": TEXT},
    "memref.global": {
        "constant": UNIT,
        "initial_value": LITERAL.optional(),
        **dict.fromkeys(("alignment", "sym_name", "sym_visibility", "type"), _KEPT),
    },
    "memref.load": {**_STREAMED, "invariant": _KEPT},
    "memref.prefetch": _PREFETCH,
    "memref.store": _STREAMED,
    "memref.transpose": {"permutation": _MAP},
    **_each("scf", "condition forall.in_parallel if reduce reduce.return while yield", {}),
    **_each("scf", "for parallel", {"unsignedCmp": UNIT}),
    "scf.execute_region": {"no_inline": UNIT},
    "scf.forall": {
        **dict.fromkeys(("staticLowerBound", "staticUpperBound", "staticStep"), _NUMBERS),
        "mapping": TEXT.optional("[]"),
    },
    "scf.index_switch": {"cases": _NUMBERS},
    **_each("stablehlo", "case if optimization_barrier return tuple while", {}),
    "stablehlo.get_tuple_element": {"index": integer("i32")},
    **_each("tensor", "generate yield", {}),
    "tensor.parallel_insert_slice": _SLICE,
    **_each("tosa", "cond_if while_loop yield", {}),
    **_each("tosa", "variable_read variable_write", {"name": TEXT}),
    **_each("vector", "compressstore expandload gather maskedload maskedstore scatter", _ALIGNED),
    **_each("vector", "load store", _STREAMED),
    **_each("vector", "mask yield", {}),
    **_each("vector", "transfer_read transfer_write", _TRANSFER),
    "vector.contract": dict.fromkeys(
        ("fastmath", "indexing_maps", "iterator_types", "kind"), _KEPT
    ),
    "vector.print": dict.fromkeys(("punctuation", "stringLiteral"), _KEPT),
}
