"""Rules as PDL patterns.

PDL has no guards, no classes of ops, and no constant of any type. A rule that needs none of these
is one pattern. Any other is run on scalars of the usual types, and each firing is a pattern.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import inf
from random import Random
from typing import Any

from eqopt.dialects import arith, records
from eqopt.dialects.common.integer_kernels import PREDICATES
from eqopt.dialects.common.kernels import ROUNDING_MODES
from eqopt.egraph.language.laws import AnyRule, Direction, Rule, RuleInstance, improve
from eqopt.egraph.language.patterns import ANY, Call, OpClass, Pattern, Var, is_symbolic, pieces
from eqopt.egraph.language.role_patterns import OneOperator, Operators
from eqopt.egraph.terms.attributes import REQUIRED
from eqopt.egraph.terms.builder import NUMBER
from eqopt.egraph.terms.nodes import Node, leaf, make
from eqopt.egraph.terms.ops import CONSTANT, LEAF, RESULT, Op
from eqopt.egraph.terms.types import INDEX, Type, scalar
from eqopt.egraph.terms.values import Literal
from eqopt.own.claims import StatedRule
from eqopt.own.pdl.reader import PatternRule
from eqopt.own.pdl.records import is_plain
from eqopt.own.pdl.translation import EQUAL_MARK
from eqopt.own.pdl.writer import Unstatable, orders, pattern_text
from eqopt.own.samples import samples
from eqopt.verify.instances import Instantiator
from eqopt.verify.tape import Tape
from eqopt.verify.verdicts import verify
from eqopt.verify.workshop import MISFITS

SCALARS = [
    scalar(name) for name in ("i1", "i8", "i16", "i32", "i64", "index", "f16", "bf16", "f32", "f64")
]
_MOST_PATTERNS = 256
_DRAWS = 60

_ORDINARY = "%an ordinary constant"

Sides = tuple[Pattern, Any]


def _constants(type_: Type) -> Iterator[tuple[Literal, bool]]:
    """A rule that fires on the special ones alone, such as a unit's, has a case for each."""
    top = 1 << type_.width - 1
    ordinary = (3.0, 4.0) if type_.is_float else (4, 5) * (type_.width > 1)
    special = (0.0, -0.0, 1.0, -1.0, inf, -inf) if type_.is_float else (0, 1, -1, -top, top - 1)
    for number in (*ordinary, *special[: 3 if type_ is INDEX else None]):
        yield Literal.of(type_, number), number in special


_CONSTANTS = list(dict.fromkeys(pair for type_ in SCALARS for pair in _constants(type_)))


def exported(rule: AnyRule) -> str:
    """The rule's forward direction, with its reason as a comment. Raises `Unstatable`."""
    if not isinstance(rule, Rule):
        raise Unstatable("it is a program, not a pattern")
    if isinstance(rule, PatternRule):
        return rule.text + "\n"
    if not rule.law.creates:
        raise Unstatable("it only joins two terms that exist")
    if isinstance(rule, RuleInstance) and rule.dialect not in (None, "arith", "math"):
        raise Unstatable(f"it is a law over roles, which {rule.dialect} plays by its types")
    forward = [way for way in rule.whole_law if not way.backward]
    try:
        texts = [text for way in forward for text in _for_all_types(way)]
        scope = []
    except Unstatable as reason:
        texts = _for_scalars(forward, str(reason))
        scope = [f"For scalars of the usual types only, since {reason}."]
    texts = list(dict.fromkeys(texts))
    names = [rule.name, *(f"{rule.name}_{number + 1}" for number in range(1, len(texts)))]
    comments = [f"// {line}" for line in (*rule.reason.splitlines(), *scope)]
    named = (text.replace('@""', f"@{json.dumps(name)}", 1) for name, text in zip(names, texts))
    return "\n".join([*comments, *named]) + "\n"


def _for_all_types(direction: Direction) -> list[str]:
    guards = [guard for guard in direction.guards if not repr(guard).endswith(".parts")]
    rule = direction.rule
    is_narrowed = isinstance(rule, RuleInstance) and (rule.when or rule.operators)
    if guards or direction.definitions or is_narrowed:
        raise Unstatable("it has a guard")
    if any(isinstance(piece, Call) for piece in pieces((direction.sources, direction.target))):
        raise Unstatable("a part of it is computed")
    left, right = _in_arith(direction.sources[0]), _in_arith(direction.target)
    both_ways = any(way.backward for way in direction.rule.directions)
    mark = f" attributes {{{EQUAL_MARK}}}" if both_ways else ""
    left = _in_any_rounding(left, right)
    texts = [pattern_text("", order, right, mark) for order in orders(left)]
    if not _always_fires(direction, left, right):
        raise Unstatable("it builds an op that only some of its matches can have")
    return texts


def _in_arith(item: Any) -> Any:
    """An operator as the op of its name."""
    if not isinstance(item, Pattern):
        return item
    op = item.op
    if isinstance(op, OneOperator):
        namesakes = (records().get(f"{dialect}.{op.performed}") for dialect in ("arith", "math"))
        op = next(filter(None, namesakes), op)
    if isinstance(op, Op) and op is not item.op and not item.attrs.keys() <= op.attrs.keys():
        raise Unstatable(f"it speaks of flags that {op} lacks")
    return replace(item, op=op, operands=tuple(map(_in_arith, item.operands)))


def _in_any_rounding(left: Pattern, right: Any) -> Pattern:
    """PDL cannot ask that an op has no rounding mode, so the rule must hold in every mode."""
    parts = [p for p in pieces(left) if isinstance(p, Pattern) and isinstance(p.op, Op)]
    rounded = [p for p in parts if "rounding" in p.op.attrs and p.attrs.get("rounding") is None]

    def with_mode(item: Any, mode: Any) -> Any:
        if not isinstance(item, Pattern):
            return item
        attrs = {**item.attrs, "rounding": mode} if item is rounded[0] else item.attrs
        return replace(item, attrs=attrs, operands=tuple(with_mode(i, mode) for i in item.operands))

    def holds(mode: str) -> bool:
        rule = StatedRule("rounded", improve(with_mode(left, mode), right), "", "", 1)
        return not verify(rule, effort=0.3, prove=False).failed

    is_free = len(rounded) == 1 and all(map(holds, ROUNDING_MODES))
    return with_mode(left, ANY) if is_free else left


def _always_fires(direction: Direction, left: Pattern, right: Any) -> bool:
    """A rule does not fire where a record refuses what it builds, but a pattern would."""
    if not isinstance(right, Pattern):
        return True
    plain = StatedRule("plain", improve(left, right), "", "", 1).directions[0]
    maker, tape = Instantiator(plain, records()), Tape(Random(direction.rule.name))
    for _ in range(_DRAWS):
        tape.load({})
        roots = maker.draw(tape)
        if roots and plain.bindings(roots) and not plain.apply(roots, records()):
            return False
    return True


def _for_scalars(directions: Sequence[Direction], otherwise: str) -> list[str]:
    found = (sides for direction in directions for sides in _firings(direction))
    firings = list(islice(found, _MOST_PATTERNS + 1))
    if not firings:
        raise Unstatable(otherwise)
    if len(firings) > _MOST_PATTERNS:
        raise Unstatable(f"{otherwise}, and it has more than {_MOST_PATTERNS} cases on scalars")
    return [
        pattern_text("", order, right)
        for left, right in firings
        for order in orders(_in_any_rounding(left, right))
    ]


def _firings(direction: Direction) -> Iterator[Sides]:
    for root, known in _terms(direction.sources[0], {}) if len(direction.sources) == 1 else ():
        for result in direction.apply([root], records())[:1]:
            if _ORDINARY in known:
                raise Unstatable("it computes with the value of any constant")
            names: dict[Node, Var] = {}
            yield _as_pattern(root, names), _as_pattern(result, names)


def _as_pattern(node: Node, names: dict[Node, Var]) -> Any:
    if node.op is LEAF:
        if node not in names:
            names[node] = Var(f"x{len(names)}")
            names[node]._type = node.type  # type: ignore[attr-defined]
        return names[node]
    operands = tuple(_as_pattern(arg, names) for arg in node.args)
    return Pattern(node.op, operands, node.attrs, None if node.op is RESULT else node.type)


def _terms(item: Any, known: dict[str, Any]) -> Iterator[tuple[Node, dict[str, Any]]]:
    """Each term on scalars that has the pattern's ops, with the values of its variables."""
    if isinstance(item, Var):
        for node in [known[item._name]] if item._name in known else map(leaf, SCALARS):
            yield node, {**known, item._name: node}
    elif isinstance(item, NUMBER):
        for type_ in SCALARS:
            if type_.is_float == isinstance(item, float):
                yield make(arith.constant, value=Literal.of(type_, item)), known
    elif isinstance(item, Pattern) and item.op is CONSTANT:
        if is_symbolic(item.attrs["value"]):
            for literal, is_special in _CONSTANTS:
                further = known if is_special else {**known, _ORDINARY: literal}
                yield make(arith.constant, value=literal), further
        else:
            yield from _terms(item.attrs["value"], known)
    elif isinstance(item, Pattern):
        for op in _members(item.op, known):
            chosen = known if isinstance(item.op, Op) else {**known, f"%{item.op.name}": op}
            for args, further in _operands(item.operands, chosen):
                for node in _uses(op, item, args):
                    yield node, further


def _operands(items: Sequence[Any], known: dict[str, Any]) -> Iterator[tuple[tuple, dict]]:
    if not items:
        yield (), known
        return
    for first, further in _terms(items[0], known):
        for rest, final in _operands(items[1:], further):
            yield (first, *rest), final


def _members(ops: Op | OpClass, known: dict[str, Any]) -> list[Op]:
    if isinstance(ops, Op) or f"%{ops.name}" in known:
        found = [ops if isinstance(ops, Op) else known[f"%{ops.name}"]]
    else:
        dialects = ("arith.", "math.") if isinstance(ops, Operators) else ""
        found = [op for op in records().values() if op.name.startswith(dialects) and op in ops]
    return [op for op in found if op is RESULT or (is_plain(op) and _takes_scalars(op))]


def _takes_scalars(op: Op) -> bool:
    return any(type_.element is type_ for _, _, type_ in samples(op))


def _uses(op: Op, pattern: Pattern, args: tuple[Node, ...]) -> Iterator[Node]:
    """Flags that the pattern leaves open are at their defaults. A predicate takes every value."""
    fixed = {k: v for k, v in pattern.attrs.items() if v is not ANY and not is_symbolic(v)}
    fixed = {k: v for k, v in fixed.items() if k in op.attrs or op is RESULT}
    open_ = [k for k, attr in op.attrs.items() if attr.default is REQUIRED and k not in fixed]
    if open_ not in ([], ["predicate"]):
        return
    choices = [_PREDICATES if name == "predicate" else () for name in open_]
    types: Sequence[Type | None] = [None] if op.infer else SCALARS
    for values, type_ in product(product(*choices), types):
        try:
            yield make(op, args, type_, **fixed, **dict(zip(open_, values)))
        except MISFITS:
            continue


_PREDICATES = tuple(dict.fromkeys([*PREDICATES, *arith.FLOAT_PREDICATES]))
