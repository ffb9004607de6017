"""Each dialect's spelling of a layout role gives the elements that numpy does."""

import numpy as np
import pytest

from eqopt.dialects import tensor, tosa, vector
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, leaf, postorder
from eqopt.egraph.terms.types import I32, Unfit, tensor_of, vector_of
from eqopt.egraph.terms.values import Value

X = np.arange(24).reshape(2, 3, 4)
ROW, AT = np.arange(3).reshape(3, 1), np.array([[2, 0]])
ALL = "tosa tensor vector"

CASES = [
    (ALL, roles.Reshape((6, 4)), [X], X.reshape(6, 4)),
    (ALL, roles.Reshape((2, 3, 2, 2)), [X], X.reshape(2, 3, 2, 2)),
    (ALL, roles.Reshape((3, 2, 4)), [X], X.reshape(3, 2, 4)),
    ("tosa vector", roles.Transpose((2, 0, 1)), [X], X.transpose(2, 0, 1)),
    ("tosa vector", roles.Broadcast((1, 2), (2, 3, 4)), [ROW], np.broadcast_to(ROW, X.shape)),
    ("tosa vector", roles.Broadcast((3, 1, 0), (4, 3, 2, 2)), [X], np.stack([X.T] * 2, 2)),
    (ALL, roles.Slice((1, 0, 1), (1, 1, 1), (1, 3, 2)), [X], X[1:, :, 1:3]),
    ("tensor", roles.Slice((0, 0, 1), (1, 2, 2), (2, 2, 2)), [X], X[:, ::2, 1::2]),
    ("tosa", roles.Slice((0, 0, 1), (1, 1, 2), (2, 3, 2)), [X], X[:, :, 1::2]),
    ("tosa", roles.Reverse((0, 2)), [X], X[::-1, :, ::-1]),
    ("vector", roles.Reverse((0,)), [X], X[::-1]),
    (ALL, roles.Concat(0), [X, -X, X], np.concatenate([X, -X, X])),
    (
        "tosa tensor",
        roles.Pad((1, 0), (0, 2), (0, 0)),
        [ROW, np.array(7)],
        np.pad(ROW, [(1, 0), (0, 2)], constant_values=7),
    ),
    ("tosa", roles.Take(0), [X, AT // 2], X.take(AT // 2, 0)),
    ("tosa", roles.Take(1), [X, AT], X.take(AT, 1)),
    ("tosa", roles.Reduce("addi", (0, 2)), [X], X.sum((0, 2))),
    ("tosa", roles.Reduce("maxsi", (1,), keeps_axes=True), [X], X.max(1, keepdims=True)),
    ("vector", roles.Reduce("addi", (0,)), [X[0, 1]], X[0, 1].sum()),
]
LIKE = {"tosa": tosa.concat, "tensor": tensor.concat, "vector": vector.shuffle}


def spelled(dialect, role, arrays):
    container = vector_of if dialect == "vector" else tensor_of
    types = [container(a.shape, I32) if a.ndim or dialect == "tosa" else I32 for a in arrays]
    operands = [leaf(type_) for type_ in types]
    return roles.spell(role, Head.of(LIKE[dialect], (), {}, types[0]), *operands), operands


@pytest.mark.parametrize(
    ("dialect", "role", "arrays", "expected"),
    [(dialect, *rest) for dialects, *rest in CASES for dialect in dialects.split()],
)
def test_spelling(dialect, role, arrays, expected):
    result, operands = spelled(dialect, role, arrays)
    values = dict(zip(operands, map(Value, arrays)))
    for node in postorder([result], known=operands):
        values[node] = node.op.compute(node.head, *map(values.get, node.args))
    np.testing.assert_array_equal(values[result].data, expected, strict=True)
    if result.args == tuple(operands) and roles.may_play(result.op, type(role)):
        assert roles.role_of(result.head, type(role)) == role


def test_a_stride_is_refused_where_there_is_none():
    with pytest.raises(Unfit):
        spelled("vector", roles.Slice((0, 0, 0), (1, 1, 2), (2, 3, 2)), [X])
