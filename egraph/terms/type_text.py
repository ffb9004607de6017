"""Types from their text, for those who have no MLIR at hand."""

import re

from eqopt.egraph.terms.types import DYNAMIC, Type, scalar, tensor_of, vector_of


def parse_type(text: str) -> Type:
    """A type such as `i8`, `tensor<2x?xf32>` or `vector<2x[4]xi1>`."""
    shaped = re.fullmatch(r"(tensor|vector)<((?:(?:\[?\d+]?|[?*])x)*)(.+)>", text)
    if not shaped:
        return scalar(text)
    extents, element = shaped[2].split("x")[:-1], scalar(shaped[3])
    if extents == ["*"]:
        return tensor_of(None, element)
    shape = [DYNAMIC if extent == "?" else int(extent.strip("[]")) for extent in extents]
    if shaped[1] == "tensor":
        return tensor_of(shape, element)
    return vector_of(shape, element, ["[" in extent for extent in extents])
