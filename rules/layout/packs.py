"""`linalg.pack` and `linalg.unpack`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqopt.dialects import linalg
from eqopt.dialects.linalg.tiling import Tiling
from eqopt.rules import (
    ANY,
    DYNAMIC,
    Law,
    Node,
    OpClass,
    Program,
    Type,
    Var,
    computed,
    const,
    improve,
    normal_form,
    rule,
)
from eqopt.rules.shape.casts import as_type
from eqopt.rules.shape.destinations import Overwrite
from eqopt.rules.shape.dims import Sizes
from eqopt.rules.shape.splats import Splat, repeated, repeats

Retile = OpClass("retile", linalg.pack, linalg.unpack)


@rule
def pack_of_unpack(x: Var, middle: Var, init: Var, tiles: Var, t: Var) -> Law:
    """With no padding value every tile is whole, so the unpack has dropped nothing."""
    unpacked = linalg.unpack(x, middle, *tiles, tiling=t)
    return improve(linalg.pack(unpacked, init, *tiles, tiling=t), x)


@computed
def knows_tiled_extents(type_: Type, tiling: Tiling) -> bool:
    return all(type_.dims[axis] != DYNAMIC for axis in tiling.axes)


@rule
def unpack_of_pack(x: Var, middle: Var, init: Var, padding: Var, tiles: Var, t: Var) -> Law:
    """The tiles are joined as they were cut. An init of unknown size might cut off more."""
    packed = linalg.pack(x, middle, *padding, *tiles, tiling=t)
    return improve(linalg.unpack(packed, init, *tiles, tiling=t), x, knows_tiled_extents(x.type, t))


@normal_form(Retile)
def unpack_to_same_sizes(program: Program) -> Iterator[tuple[Node, Node]]:
    """Nothing is cut off either if the init is known to have the sizes of what was packed."""
    sizes = Sizes()
    for node in program.where(lambda head: head.op is linalg.unpack):
        packed, _, *tiles = node.args
        if packed.op is linalg.pack and packed.attrs["tiling"] == node.attrs["tiling"]:
            source, cut_by = packed.args[0], packed.args[len(packed.args) - len(tiles) :]
            if list(cut_by) == tiles and sizes.shape(source) == sizes.shape(node):
                yield node, as_type(source, node.type)


@computed
def are_tiles(operands: Sequence[Node], tiling: Tiling) -> bool:
    return len(operands) == tiling.tiles.count(None)


@computed
def has_whole_tiles(type_: Type, tiling: Tiling) -> bool:
    pairs = [(type_.dims[axis], tile) for axis, tile in zip(tiling.axes, tiling.tiles)]
    return all(tile == 1 or (tile and n != DYNAMIC and n % tile == 0) for n, tile in pairs)


@rule
def needless_padding_value(x: Var, init: Var, v: Var, t: Var) -> Law:
    """If the tiles divide the source, nothing is padded."""
    return improve(
        linalg.pack(x, init, v, tiling=t),
        linalg.pack(x, init, tiling=t),
        has_whole_tiles(x.type, t),
    )


@rule
def retile_of_splat(v: Var, rest: Var, init: Var, tiles: Var, t: Var) -> Law:
    """However its elements are arranged, they are all the same."""
    return improve(
        Retile(Splat(v, *rest), init, *tiles, tiling=t), linalg.fill(v, init), are_tiles(tiles, t)
    )


@rule
def padded_pack_of_splat(v: Var, rest: Var, init: Var, tiles: Var, t: Var) -> Law:
    """The padding is the value that fills the source."""
    return improve(
        linalg.pack(Splat(v, *rest), init, v, *tiles, tiling=t),
        linalg.fill(v, init),
        are_tiles(tiles, t),
    )


@rule
def retile_of_splat_constant(c: Var, init: Var, Root: Var) -> Law:
    """However its elements are arranged, they are all the same."""
    return improve(Retile(const(c), init)[Root], const(repeated(c, Root)), c.is_splat)


@rule
def padded_pack_of_splat_constant(c: Var, init: Var, v: Var, Root: Var) -> Law:
    """The padding is the value that fills the source."""
    return improve(
        linalg.pack(const(c), init, const(v), tiling=ANY)[Root],
        const(repeated(c, Root)),
        repeats(c, v),
    )


@rule
def retile_into_overwritten(x: Var, old: Var, init: Var, rest: Var) -> Law:
    """Nothing of the first write survives the second."""
    return improve(Retile(x, Overwrite(old, init), *rest), Retile(x, init, *rest))
