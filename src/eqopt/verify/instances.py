"""Random terms that fit a rule's patterns, built from the samples of the op records."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from random import Random
from typing import Any

from eqopt.egraph.language.binding import NUMBER, Builder, Chosen, Env, bind
from eqopt.egraph.language.laws import Direction, Records, RuleInstance
from eqopt.egraph.language.patterns import (
    ANY,
    CONSTANT,
    Call,
    Define,
    Each,
    OpClass,
    Pattern,
    Star,
    Var,
    key_of,
    pieces,
)
from eqopt.egraph.language.role_patterns import OneOperator, Operators, may_hold
from eqopt.egraph.terms.elementwise import attributes_for, operators_of
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import RESULT, Op, Signature
from eqopt.egraph.terms.own_ops import OTHERS, OwnOp
from eqopt.egraph.terms.roles import Elementwise
from eqopt.egraph.terms.types import DYNAMIC, Type, Unfit, scalar
from eqopt.egraph.terms.uses import FLAGS, use_of
from eqopt.egraph.terms.values import Literal, Undefined
from eqopt.verify.draws import parse_type, random_type, reworded
from eqopt.verify.tape import Tape
from eqopt.verify.workshop import MISFITS, Workshop, dialect_of, sampled

Place = tuple[Any, ...]
"""The way from a source's root to one of its parts. It names a track of the tape."""

_OPEN: Any = object()
_SAMPLES = 5
_MOST_MISSES = 25


class Instantiator:
    """Makes instances of one direction's sources. Most miss a guard; the search sorts them."""

    def __init__(self, direction: Direction, records: Records) -> None:
        self.direction, self.records = direction, records
        self.example: Mapping[str, Any] = direction.rule.example
        self.members = cache(self._members)
        self._misses: dict[tuple[OpClass, Op], float] = defaultdict(float)
        self.formulas = _formulas(direction)
        self.patterns = [
            part
            for source in direction.sources
            for part in pieces(source, into_calls=False)
            if isinstance(part, Pattern) and part.op not in (CONSTANT, RESULT)
        ]

    def _members(self, ops: Op | OpClass) -> list[Op]:
        if isinstance(ops, Op):
            return [ops]
        listed = [member for member in ops.members if isinstance(member, Op)]
        members = [op for op in dict.fromkeys([*self.records.values(), *listed]) if op in ops]
        rule = self.direction.rule
        if isinstance(rule, RuleInstance) and rule.dialect:
            members = [op for op in members if dialect_of(op) == rule.dialect]
        if isinstance(rule, RuleInstance) and ops is self.direction.sources[0].op:
            wanted = set(rule.operators)
            members = [op for op in members if not wanted or wanted & operators_of(op)]
        return members

    def note(self, ops: OpClass, op: Op, performs: bool) -> None:
        """An op with a body may perform any operator, but its samples perform only a few."""
        self._misses[ops, op] += -math.inf if performs else 1
        if self._misses[ops, op] == _MOST_MISSES and op.regions and op in self.members(ops):
            self.members(ops).remove(op)

    def draw(self, tape: Tape, hint: Type | None = None) -> list[Node] | None:
        """One node for each source, or None if this tape leads to no valid term."""
        try:
            return _Draft(self, tape).roots(hint)
        except Unfit:
            return None


def _performs(ops: Operators, head: Head) -> bool:
    use = use_of(head)
    return use is not None and ops.admits(use.operator)


def _formulas(direction: Direction) -> dict[str, Any]:
    """What guards say that a variable must equal."""
    formulas = {}
    for guard in direction.guards:
        if isinstance(guard, Define):
            formulas[guard.name] = guard.expression
        elif isinstance(guard, Call) and guard._function is operator.eq:
            for side, other in (guard._args, guard._args[::-1]):
                if isinstance(side, Var):
                    formulas[side._name] = other
    return formulas


def _as_the_pattern_says(op: Op, pattern: Pattern, type_: Type) -> Signature | None:
    """A use of an op of which nothing is known but that it is pure."""
    if not (isinstance(op, OwnOp) and op.takes_any_attribute):
        return None
    attrs = {name: "1 : i32" for name in pattern.attrs if name != OTHERS}
    return (type_,) * len(pattern.operands), attrs, type_


class _Draft:
    """One instance in the making. Every method raises `Unfit` at a dead end."""

    def __init__(self, plan: Instantiator, tape: Tape) -> None:
        self.plan, self.tape = plan, tape
        self.shop = Workshop(plan.records)
        self.env: Env = {}
        self.ops: dict[str, Op] = {}
        self.given = {
            name: value
            for name, value in plan.example.items()
            if tape.turn_to(("example", name)).random() < 0.75
        }

    def roots(self, hint: Type | None) -> list[Node]:
        # The root's operator comes first, since fewer dialects have it than have some operand's.
        for part in reversed(self.plan.patterns):
            if isinstance(part.op, Operators):
                self._op(part)
        dialects = [dialect_of(self._op(part)) for part in self.plan.patterns]
        rng = self.tape.turn_to("type")
        special = [name for name in dialects if name not in ("arith", "math", "ub")]
        hint = hint or self._first_type(rng, special[0] if special else "")
        first, *others = self.plan.direction.sources
        root = self._term(first, hint, (0,), None, False)
        same_type = not self.plan.direction.law.creates
        return [root] + [
            self._term(other, root.type, (at,), root.op, same_type)
            for at, other in enumerate(others, 1)
        ]

    def _first_type(self, rng: Random, dialect: str) -> Type:
        """One op may perform several operators, and the type of its operands tells which."""
        type_, innermost = random_type(rng, dialect), self.plan.patterns[:1]
        for pattern in innermost * 2 * _SAMPLES:
            op = self._op(pattern)
            if not isinstance(pattern.op, Operators) or len(operators_of(op)) == 1:
                break
            signature = sampled(rng, op, type_)
            performs = signature is not None and _performs(pattern.op, Head.of(op, *signature))
            self.plan.note(pattern.op, op, performs)
            if signature and performs:
                return signature[0][-1]
            type_ = random_type(rng, dialect)
        return type_

    def _op(self, pattern: Pattern) -> Op:
        ops = pattern.op
        if isinstance(ops, Op):
            return ops
        if ops.name not in self.ops:
            members, rng = self.plan.members(ops), self.tape.turn_to(key_of(ops))
            # Ops of one dialect take the same types, so they fit together far more often.
            dialects = {dialect_of(op) for op in self.ops.values()}
            dialects |= {dialect_of(p.op) for p in self.plan.patterns if isinstance(p.op, Op)}
            kindred = [op for op in members if dialect_of(op) in dialects]
            if not members:
                raise Unfit(f"the class {ops} is empty")
            loyalty = 0.5
            if isinstance(ops, Operators):
                loyalty = 0.98
                dialects |= {"arith", "math"} if dialects & {"arith", "math", "index"} else set()
                kindred = [op for op in members if dialect_of(op) in dialects]
                kindred = self._related(ops, kindred)
            drawn = rng.choice(kindred if rng.random() < loyalty and kindred else members)
            self.ops[ops.name] = self.given.get(ops.name, drawn)
        return self.ops[ops.name]

    def _related(self, ops: OpClass, members: list[Op]) -> list[Op]:
        """Those that the guards on ops alone let stand beside the ops chosen so far."""
        chosen = {f"%{name}": op for name, op in self.ops.items()}
        guards = self.plan.direction.guards
        return [op for op in members if may_hold(guards, {**chosen, key_of(ops): op})]

    def _known(self, item: Any) -> Any:
        """What an attribute or type must be, if what is bound so far tells."""
        if item is ANY:
            return _OPEN
        if isinstance(item, Var) and item._name not in self.env:
            if item._name in self.given:
                return self.given[item._name]
            if item._name not in self.plan.formulas:
                return _OPEN
            item = self.plan.formulas[item._name]
        with suppress(*MISFITS, AttributeError, Undefined):
            return Builder(self.env, lambda c: self.shop.constant(c, RESULT)).value(item)
        return _OPEN

    def _known_type(self, pattern: Pattern) -> Type | None:
        type_ = self._known(pattern.annotation)
        return parse_type(type_) if isinstance(type_, str) else None if type_ is _OPEN else type_

    def _term(self, item: Any, type_: Type, place: Place, user: Op | None, exactly: bool) -> Node:
        """A term that fits `item`. `type_` is a wish if `exactly`, and otherwise a mere hint."""
        if isinstance(item, Var):
            if item._name not in self.env:
                self.env[item._name] = self._leaf(type_, place, self.given.get(item._name))
            return self.env[item._name]
        if not isinstance(item, Pattern):
            return self._constant(item, type_, place, user)
        if item.op is CONSTANT:
            type_ = self._known_type(item) or type_
            node = self._constant(self._known(item.attrs["value"]), type_, place, user)
        elif item.op is RESULT:
            node = self._result(item, type_, place)
        else:
            node = self._twin(item) or self._application(item, type_, place, exactly)
        self.env = self._bound(item, node)
        return node

    def _bound(self, pattern: Pattern, node: Node) -> Env:
        for env in bind(pattern, node, self.env):
            return env
        raise Unfit("the term does not fit the pattern")

    def _twin(self, pattern: Pattern) -> Node | None:
        """A node that an earlier use of the same part has made."""
        names = [p._name for p in pieces(pattern, into_calls=False) if isinstance(p, Var)]
        if names and all(name in self.env for name in names):
            for node in self.shop.nodes:
                if next(bind(pattern, node, self.env), None) and self.tape.random() < 0.9:
                    return node
        return None

    def _leaf(self, type_: Type, place: Place, given: Any = None) -> Node:
        rng = self.tape.turn_to(place)
        type_ = type_ if given is None else parse_type(str(given))
        alike = [n for n in self.shop.nodes if n.type is type_ and not n.args and not n.literal]
        if rng.random() < 0.12 and alike:
            return rng.choice(alike)
        return self.shop.leaf(type_, static=rng.random() < 0.12)

    def _constant(self, value: Any, type_: Type, place: Place, user: Op | None) -> Node:
        rng, user = self.tape.turn_to(place), user or RESULT
        if isinstance(value, Literal):
            return self.shop.constant(value, user)
        if type_.is_tensor and not type_.is_static:
            type_ = type_.with_shape(2 if n == DYNAMIC else n for n in type_.shape or ())
        if value is _OPEN:
            return self.shop.random_constant(rng, type_, user)
        if isinstance(value, NUMBER) and isinstance(value, float) != type_.is_float:
            type_ = type_.with_element(scalar("f32" if isinstance(value, float) else "i32"))
        return self.shop.constant(Literal.of(type_, value), user)

    def _result(self, pattern: Pattern, hint: Type, place: Place) -> Node:
        whole = self._term(pattern.operands[0], hint, (*place, 0), None, False)
        index = self._known(pattern.attrs.get("index", ANY))
        if index is _OPEN:
            rng = self.tape.turn_to(place)
            in_order = sum(place[-2:]) if rng.random() < 0.5 else rng.randrange(8)
            index = in_order % max(1, len(whole.type.parts))
        if node := self.shop.attempt(RESULT, [whole], {"index": index}, [None]):
            return node
        raise Unfit("no such result")

    def _application(self, pattern: Pattern, type_: Type, place: Place, exactly: bool) -> Node:
        op, items = self._op(pattern), pattern.operands
        lead_at = self._lead(items)
        lead, hint = None, type_
        if lead_at is not None:
            lead = self._operand(items[lead_at], 0, hint, (*place, lead_at, 0), op, False)
            hint = lead.type

        wish = self._known_type(pattern) or (type_ if exactly else None)
        slots, inputs, attrs, result = self._signature(pattern, hint, lead_at, wish, place)
        args = []
        for (at, row), input_ in zip(slots, inputs):
            if lead is not None and (at, row) == (lead_at, 0):
                args.append(lead)
            elif at < len(items):
                args.append(self._operand(items[at], row, input_, (*place, at, row), op, True))
            elif (chosen := self._chosen(pattern)) and chosen.operands:
                args.append(chosen.operands[row])
            else:
                args.append(self._leaf(input_, (*place, at, row)))

        rng = self.tape.turn_to((*place, "result"))
        wishes = [self._known_type(pattern), wish]
        if self.shop.nodes and rng.random() < 0.25:
            earlier = rng.choice(self.shop.nodes).type
            wishes.insert(1, rng.choice((earlier, earlier, reworded(rng, result))))
        as_sampled = tuple(arg.type for arg in args) == inputs and rng.random() < 0.7
        types = [*filter(None, wishes), *((result, None) if as_sampled else (None, result))]
        for choice in (self.shop.echoed(rng, attrs, 0.2), attrs):
            if node := self.shop.attempt(op, args, self._settled(pattern, choice), types):
                return node
        raise Unfit(f"no valid {op}")

    def _operand(
        self, item: Any, row: int, type_: Type, place: Place, user: Op, exactly: bool
    ) -> Node:
        if isinstance(item, Each):
            return self._row(item, row, type_, place, user, exactly)
        if isinstance(item, Star):
            return self._run_item(item, row, type_, place)
        return self._term(item, type_, place, user, exactly)

    def _chosen(self, pattern: Pattern) -> Chosen | None:
        """What an earlier use of the pattern's class carries along."""
        return self.env.get(key_of(pattern.op)) if isinstance(pattern.op, OpClass) else None

    def _lead(self, items: Sequence[Any]) -> int | None:
        """The operand that is hardest to make to order. It is made first, and the op fits it."""

        def rigidity(item: Any) -> int:
            if isinstance(item, Star):
                name = item.items._name
                return 50 * bool(self.env.get(name) or self.given.get(name))
            if isinstance(item, Var):
                return 50 * (item._name in self.env or item._name in self.given)
            if isinstance(item, Each):
                return rigidity(item.pattern)
            if not isinstance(item, Pattern) or item.op is CONSTANT:
                return 0
            return 100 + max(map(rigidity, item.operands), default=0) // 2

        best = max(range(len(items)), key=lambda at: rigidity(items[at]), default=None)
        return best if best is not None and rigidity(items[best]) else None

    def _signature(
        self, pattern: Pattern, hint: Type, lead_at: int | None, wish: Type | None, place: Place
    ) -> tuple[list[tuple[int, int]], tuple[Type, ...], Mapping[str, Any], Type]:
        """The sample that best fits the lead operand and the wished result, with its slots."""
        op, rng = self._op(pattern), self.tape.turn_to((*place, "sample"))
        best, best_score = None, -1
        for attempt in range(_SAMPLES):
            if attempt > 1 and lead_at is None and self.shop.nodes:
                hint = rng.choice(self.shop.nodes).type
            signature = sampled(rng, op, hint) or _as_the_pattern_says(op, pattern, hint)
            slots = signature and self._slots(pattern, len(signature[0]), lead_at)
            if signature is None or slots is None:
                continue
            inputs, attrs, result = signature
            fits = lead_at is None or inputs[slots.index((lead_at, 0))] is hint
            agrees = all(
                attrs.get(name, value) == value or value == op.all_defaults.get(name, _OPEN)
                for name, value in self._settled(pattern, {}).items()
            )
            if isinstance(pattern.op, Operators):
                performs = _performs(pattern.op, Head.of(op, *signature))
                self.plan.note(pattern.op, op, performs)
                fits &= performs
                agrees = True
            score = 4 * fits + 2 * (wish in (None, result)) + agrees
            if score > best_score:
                best, best_score = (slots, *signature), score
            if score == 7:
                break
        if best is None:
            raise Unfit(f"no sample of {op} has these operands")
        return best

    def _slots(
        self, pattern: Pattern, count: int, lead_at: int | None
    ) -> list[tuple[int, int]] | None:
        """For each operand, which item of the pattern it belongs to, and its row in a run."""
        items, carried = pattern.operands, 0
        if isinstance(pattern.op, OpClass):
            carried = len(pattern.op.spare(pattern, self._op(pattern), count))
        lengths, free = [], []
        for at, item in enumerate(items):
            run = None
            if isinstance(item, (Star, Each)):
                name = item.items._name if isinstance(item, Star) else item.names[0]
                run = self.env.get(name, self.given.get(name))
                if run is None:
                    free.append(at)
            lengths.append(len(run) if run is not None else int(at not in free or at == lead_at))
        spare = count - carried - sum(lengths)
        if spare < 0 or (spare and not free) or (lead_at is not None and not lengths[lead_at]):
            return None
        for _ in range(spare):
            lengths[self.tape.choice(free)] += 1
        return [(at, row) for at, n in enumerate((*lengths, carried)) for row in range(n)]

    def _settled(self, pattern: Pattern, attrs: Mapping[str, Any]) -> dict[str, Any]:
        """The attributes, overridden by all that the pattern and earlier parts fix."""
        if not isinstance(pattern.op, Operators):
            return self._with_fixed(pattern, attrs)
        op, wanted = self._op(pattern), self._with_fixed(pattern, {})
        if "predicate" in wanted:
            role = Elementwise("", wanted.pop("predicate"))
            wanted.update(attributes_for(op, role))
        # A flag that picks the operator, as TOSA's `nan_mode` does, stays as it was drawn.
        own = {k: v for k, v in wanted.items() if k in op.attrs and k != "nan_mode"}
        return {**attrs, **own}

    def _with_fixed(self, pattern: Pattern, attrs: Mapping[str, Any]) -> dict[str, Any]:
        settled = dict(attrs)
        if isinstance(pattern.op, Op):
            fixed = pattern.op.all_defaults
        elif isinstance(pattern.op, OneOperator):
            fixed = FLAGS
        else:
            fixed = chosen.attrs if (chosen := self._chosen(pattern)) else {}
        settled.update({name: fixed[name] for name in fixed if name not in pattern.attrs})
        for name, item in pattern.attrs.items():
            if (value := self._known(item)) is not _OPEN:
                settled[name] = value
        return settled

    def _run_item(self, run: Star, row: int, type_: Type, place: Place) -> Node:
        if known := self.env.get(run.items._name):
            return known[row]
        given = self.given.get(run.items._name)
        return self._leaf(type_, place, given[row] if given else None)

    def _row(self, run: Each, row: int, type_: Type, place: Place, user: Op, exactly: bool) -> Node:
        """One operand of an `each`, whose listed variables stand for this row's items alone."""
        env, given = self.env, self.given
        self.env, self.given = (
            {
                k: v[row] if k in run.names else v
                for k, v in known.items()
                if k not in run.names or v[row:]
            }
            for known in (env, given)
        )
        node = self._term(run.pattern, type_, place, user, exactly)
        shared = {name: value for name, value in self.env.items() if name not in run.names}
        self.env, self.given = {**env, **shared}, given
        return node
