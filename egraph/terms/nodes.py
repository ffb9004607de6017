"""Terms: the pure part of a program, as a DAG."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from eqopt.egraph.terms.ops import LEAF, OPAQUE, Attrs, Op
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal

_HEADS: weakref.WeakValueDictionary[tuple, Head] = weakref.WeakValueDictionary()


target_accepts: ContextVar[Callable[[Head], bool] | None] = ContextVar("accepts", default=None)
"""A further condition on valid heads, for a target that has fewer ops than the records."""


class Head:
    """All that an op's use says apart from which values it reads. Interned: use `Head.of`.

    `statics` tells which operands are known to come from constants alone. `tags` stands for
    discardable attributes, which keep two ops apart but mean nothing to a rule.
    """

    __slots__ = (
        "__weakref__",
        "_key",
        "attrs",
        "inputs",
        "literal",
        "op",
        "roles",
        "static",
        "statics",
        "tags",
        "type",
    )

    op: Op
    attrs: Attrs
    inputs: tuple[Type, ...]
    type: Type
    statics: tuple[bool, ...]
    static: bool
    literal: Literal | None
    tags: int
    roles: dict[Any, Any]
    """What `role_of` has found."""
    _key: str | None

    @classmethod
    def of(
        cls,
        op: Op,
        inputs: tuple[Type, ...],
        attrs: Attrs,
        type_: Type,
        statics: tuple[bool, ...] | None = None,
        tags: int = 0,
    ) -> Head:
        attrs = {**op.all_defaults, **attrs}
        statics = (False,) * len(inputs) if statics is None else statics
        identity = (op, inputs, type_, statics, tags, *sorted(attrs.items()))
        head = _HEADS.get(identity)
        if head is None:
            head = _HEADS[identity] = cls()
            head.op, head.attrs, head.inputs, head.type = op, attrs, inputs, type_
            head.statics, head.tags, head.roles, head._key = statics, tags, {}, None
            head.literal = attrs["value"] if "constant" in op.traits else None
            if statics:
                head.static = all(statics)
            else:
                head.static = bool(head.literal or "static" in op.traits or attrs.get("static"))
        return head

    def __getitem__(self, name: str) -> Any:
        return self.attrs[name]

    @property
    def name(self) -> str:
        """The op's name in MLIR, also where it has no record."""
        return self.attrs["name"] if self.op is OPAQUE else self.op.name

    @property
    def is_valid(self) -> bool:
        try:
            accepts = target_accepts.get()
            return bool(self.op.check(self)) and (accepts is None or accepts(self))
        except Unfit:
            return False

    @property
    def key(self) -> str:
        """Orders heads the same way in every run."""
        if self._key is None:
            attrs = [(k, getattr(v, "key", v)) for k, v in sorted(self.attrs.items())]
            self._key = f"{self.op} {attrs} {self.inputs} {self.type} {self.statics} {self.tags}"
        return self._key

    def __repr__(self) -> str:
        return self.key


class Node:
    """One value. Nodes compare by identity, and are never walked by recursion."""

    __slots__ = ("args", "head")

    def __init__(self, head: Head, args: tuple[Node, ...] = ()) -> None:
        self.head = head
        self.args = args

    @property
    def op(self) -> Op:
        return self.head.op

    @property
    def type(self) -> Type:
        return self.head.type

    @property
    def attrs(self) -> Attrs:
        return self.head.attrs

    @property
    def static(self) -> bool:
        """Whether the value is known to come from constants alone, as a weight does."""
        return self.head.static

    @property
    def literal(self) -> Literal | None:
        return self.head.literal

    def __repr__(self) -> str:
        return f"<{self.op} : {self.type}>"


def leaf(type_: Type, static: bool = False) -> Node:
    return Node(Head.of(LEAF, (), {"static": static}, type_))


def make(op: Op, args: Iterable[Node] = (), type_: Type | None = None, /, **attrs: Any) -> Node:
    """A checked node, of the inferred type if none is given; `Unfit` if there is no such op."""
    args = tuple(args)
    inputs = tuple([arg.head.type for arg in args])
    if type_ is None:
        if op.infer is None:
            raise Unfit(f"{op} needs a result type")
        type_ = op.infer(inputs, {**op.all_defaults, **attrs})
    head = Head.of(op, inputs, attrs, type_, tuple([arg.head.static for arg in args]))
    if not head.is_valid:
        raise Unfit(f"{op} does not take {inputs} to {type_}")
    return Node(head, args)


def with_args(node: Node, args: tuple[Node, ...]) -> Node:
    """The same op on other values of the same types."""
    head, statics = node.head, tuple([arg.head.static for arg in args])
    if statics != head.statics:
        head = Head.of(head.op, head.inputs, head.attrs, head.type, statics, head.tags)
    return Node(head, args)


def postorder(roots: Iterable[Node], known: Iterable[Node] = ()) -> list[Node]:
    """Every node under `roots` once, operands first, not looking into `known` ones."""
    seen, order = set(known), []
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend([(arg, False) for arg in reversed(node.args)])
    return order
