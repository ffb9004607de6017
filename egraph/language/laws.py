"""Laws, the directions in which they run, and the three kinds of rule."""

from __future__ import annotations

import inspect
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import Any

from eqopt.egraph.language.attribute_names import Misspelt, check_attributes
from eqopt.egraph.language.binding import CHECKS, MATCHED, Builder, Env, bind, same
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
from eqopt.egraph.language.portability import asserts_sizes, carries_over
from eqopt.egraph.language.role_patterns import OneOperator, Operators, buildable, readings
from eqopt.egraph.terms.builder import Spell
from eqopt.egraph.terms.destinations import in_place_of
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Head, Node, make, postorder
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.uses import has_flags, use_of
from eqopt.egraph.terms.values import Literal, Undefined

Records = Mapping[str, Op]


class Contradiction(Exception):
    """Rules have put two types or two constants in one class, so one of them is false."""

    def __init__(self, what: str, rules: Iterable[str] = ()) -> None:
        super().__init__(what)
        self.rules = sorted(set(rules))


class RuleWarning(UserWarning):
    """A built-in rule raised an error. It did not fire, so the result is still right."""


@dataclass(frozen=True, eq=False)
class Law:
    verb: str
    left: Any
    right: Any
    guards: tuple[Any, ...]
    backwards: bool = False
    creates: bool = True
    backwards_if: tuple[Any, ...] = ()
    reuses: bool = False
    swamps: str = ""
    drops_flags: bool = False

    def __str__(self) -> str:
        parts = [text for part in (self.left, self.right, *self.guards) if (text := repr(part))]
        if not self.creates:
            parts.append("creates=False")
        elif self.reuses:
            parts.append("backwards='reusing'")
        elif self.swamps:
            parts.append(f"swamps={self.swamps!r}")
        elif self.verb == "equal" and not self.backwards:
            parts.append("backwards=False")
        parts += ["drops_flags=True"] * self.drops_flags
        parts += [f"backwards_if={guard!r}" for guard in self.backwards_if]
        return f"{self.verb}({', '.join(parts)})"


def equal(
    left: Any,
    right: Any,
    *guards: Any,
    backwards: bool | str = True,
    backwards_if: Any = None,
    creates: bool = True,
    swamps: str = "",
    drops_flags: bool = False,
) -> Law:
    """Both sides have the same type, value, poison and undefined behaviour.

    With `backwards="reusing"` it runs backwards only where the ops below the root of `left` exist.
    `swamps` keeps it from running backwards, and says what was measured when it did.
    With `drops_flags`, a law over roles is only an improvement where a matched op has a flag.
    """
    if isinstance(backwards, str) and backwards != "reusing":
        raise ValueError(f"backwards must be True, False or 'reusing', not {backwards!r}")
    limits = () if backwards_if is None else (backwards_if,)
    both = bool(backwards) and creates and not swamps
    reuses = backwards == "reusing"
    return Law("equal", left, right, guards, both, creates, limits, reuses, swamps, drops_flags)


def improve(left: Any, right: Any, *guards: Any) -> Law:
    """`right` may stand in for `left`, but not the other way round."""
    return Law("improve", left, right, guards)


class _CheckingBuilder(Builder):
    """For users' rules, whose computed functions may give patterns that nobody has seen yet."""

    def term(self, item: Any, type_: Type | None = None, *, is_root: bool = False) -> Node:
        item = self._shallow(item)
        if isinstance(item, Pattern) and item.attrs:
            check_attributes(item)
        return super().term(item, type_, is_root=is_root)


class _Described:
    """What all kinds of rule take from their function."""

    def __init__(self, function: Callable[..., Any], pack: str, family: str | None) -> None:
        self.function = function
        self.name: str = function.__name__
        self.pack = pack
        self.family = family or Path(function.__code__.co_filename).stem
        self.builtin = function.__module__.startswith("eqopt.")
        self.instances: list[RuleInstance] = []

    @property
    def reason(self) -> str:
        return inspect.getdoc(self.function) or ""

    def __repr__(self) -> str:
        return self.name

    def builder(self, env: Env, root: Node, records: Records) -> Builder:
        kind = Builder if self.builtin else _CheckingBuilder
        return kind(env, speller(root, records), root.head)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error in the rule's own code into a message with its file and line."""
        try:
            with nullcontext() if self.builtin else redirect_stdout(sys.stderr):
                yield
        except (Contradiction, EqoptError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            code = self.function.__code__
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == code.co_filename]
            place = f"{code.co_filename}:{lines[-1] if lines else code.co_firstlineno}"
            what = "" if isinstance(error, Misspelt) else f" raised {type(error).__name__}"
            cause = f"rule '{self.name}'{what}: {error}"
            if not self.builtin:
                raise EqoptError(f"{place}: error: {cause}") from error
            warnings.warn(f"{place}: warning: {cause}", RuleWarning, stacklevel=1)


class Rule(_Described):
    """A law with a name and a reason."""

    benefit = 0
    """A PDL pattern's. A greedy driver tries the highest first, and saturation tries all."""
    wins_ties = False
    """Whether it is applied at the end where it leaves the cost as it is, as a PDL pattern is."""

    def __init__(
        self,
        function: Callable[..., Law],
        pack: str = "default",
        example: Mapping[str, Any] | None = None,
        family: str | None = None,
    ) -> None:
        super().__init__(function, pack, family)
        self.example = example or {}
        code = function.__code__
        self.law = function(*map(Var, code.co_varnames[: code.co_argcount]))
        if not isinstance(self.law, Law) or not is_matchable(self.law.left):
            raise TypeError(f"rule '{self.name}' must return equal or improve of an op pattern")
        self.laws: tuple[Law, ...] = (self.law,)

    @property
    def verb(self) -> str:
        return self.law.verb

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        """Forward, and backward too if the law allows it."""
        if not self.builtin:
            with self.blamed():
                check_attributes((self.law.left, self.law.right, self.law.guards))
        concerns = partial(self._leaves_to, None) if self.instances else None
        return tuple(replace(direction, concerns=concerns) for direction in self.whole_law)

    @property
    def forward(self) -> tuple[Direction, ...]:
        return tuple(direction for direction in self.directions if not direction.backward)

    def _leaves_to(self, instance: RuleInstance | None, root: Node) -> bool:
        return next((i for i in self.instances if i.covers(root)), None) is instance

    @cached_property
    def whole_law(self) -> tuple[Direction, ...]:
        """The directions, with no part left to an instance."""
        law = self.law
        found = [_plan(self, left, law.right, backward=False) for (left,) in readings(law.left)]
        if None in found:
            code = self.function.__code__
            raise EqoptError(
                f"{code.co_filename}:{code.co_firstlineno}: error: rule '{self.name}' uses a "
                "variable, a class or ANY that its left-hand side does not bind"
            )
        return tuple(filter(None, [*found, *(self.ways_back() if law.backwards else ())]))

    def ways_back(self) -> list[Direction]:
        """How the law could run backwards, whether or not it does."""
        law = self.law
        if not is_matchable(law.right) or law.right.op is CONSTANT:
            return []
        mentioned = [law.right, *filter(_is_op, law.left.operands if law.reuses else ())]
        target = buildable(law.left, set().union(*map(_bound_by, mentioned)))
        matched = (law.right, target) if law.reuses else (law.right,)
        plans = [
            _plan(self, right, left[0] if left else target, backward=True)
            for right, *left in readings(*matched)
        ]
        return list(filter(None, plans))


class RuleInstance(Rule):
    """A name for what some rules do in one dialect, or to some operators. It runs in their place.

    Of several instances of a rule that cover a term, the first has it.
    """

    def __init__(
        self,
        name: str,
        family: str,
        rules: Sequence[Rule],
        dialect: str | None = None,
        operators: Sequence[str] = (),
        when: Callable[[Node], bool] | None = None,
    ) -> None:
        _Described.__init__(self, rules[0].function, rules[0].pack, family)
        self.name, self.rules, self.example = name, rules, {}
        self.dialect, self.operators, self.when = dialect, operators, when
        self.law, self.laws = rules[0].law, tuple(rule.law for rule in rules)
        for general in rules:
            general.instances.append(self)

    @property
    def reason(self) -> str:
        scope = f" on {', '.join(self.operators)}" if self.operators else ""
        scope += f" in `{self.dialect}`" if self.dialect else ""
        names = ", ".join(f"`{rule.name}`" for rule in self.rules)
        return f"An instance of {names}{scope}. {self.rules[0].reason}"

    def covers(self, root: Node) -> bool:
        if self.dialect is not None and root.op.name.partition(".")[0] != self.dialect:
            return False
        if self.operators and getattr(use_of(root.head), "operator", None) not in self.operators:
            return False
        return self.when is None or self.when(root)

    @cached_property
    def directions(self) -> tuple[Direction, ...]:
        return tuple(
            replace(direction, rule=self, concerns=partial(general._leaves_to, self))
            for general in self.rules
            for direction in general.whole_law
        )

    @cached_property
    def whole_law(self) -> tuple[Direction, ...]:
        return self.directions


@dataclass(frozen=True, eq=False)
class Direction:
    """One way to read a rule: find `sources[0]`, with the other sources nearby; build `target`."""

    rule: Rule
    backward: bool
    sources: tuple[Pattern, ...]
    definitions: tuple[Define, ...]
    guards: tuple[Any, ...]
    target: Any
    law: Law
    concerns: Callable[[Node], bool] | None = None

    def equates(self, root: Node) -> bool:
        """Whether a result that keeps the operands is equal to `root`, and not just as good."""
        if self.law.verb != "equal" or not self.over_roles:
            return self.law.verb == "equal"
        matched = _ops_matched(self.sources[0], root)
        return not asserts_sizes(matched) and not (self.law.drops_flags and has_flags(matched))

    @cached_property
    def over_roles(self) -> bool:
        return any(isinstance(part.op, Operators) for part in _patterns(self.sources[0]))

    def bindings(self, roots: Sequence[Node]) -> list[Env]:
        if self.concerns is not None and not self.concerns(roots[0]):
            return []
        envs: list[Env] = [{}]
        for source, root in zip(self.sources, roots):
            envs = [extended for env in envs for extended in bind(source, root, env)]
        return envs

    def apply(self, roots: Sequence[Node], records: Records) -> list[Node]:
        """What may replace `roots[0]`, given one node for each source."""
        results: list[Node] = []
        if envs := self.bindings(roots):
            with self.rule.blamed():
                for env in envs:
                    try:
                        builder = self.rule.builder(env, roots[0], records)
                        result = self._build(builder, roots)
                    except (Unfit, Undefined):
                        continue
                    results.append(result)
        return results

    def _build(self, builder: Builder, roots: Sequence[Node]) -> Node:
        env, type_ = builder.env, roots[0].type
        if self.backward and self.law.drops_flags and has_flags(env.get(MATCHED, ())):
            raise Unfit("a flag could be gained")
        for definition in self.definitions:
            env[definition.name] = builder.value(definition.expression)
        for guard in self.guards:
            if isinstance(guard, Define):
                holds = same(builder.value(guard.expression), env[guard.name])
            else:
                holds = builder.value(guard)
            if not holds:
                raise Unfit("a guard fails")
        if not all(same(builder.value(wanted), found) for wanted, found in env.get(CHECKS, ())):
            raise Unfit("a computed part differs")
        if not self.law.creates:
            result = roots[-1]
        else:
            result = builder.term(self.target, type_, is_root=True)
        if result.type is not type_:
            stated = isinstance(self.target, Pattern) and self.target.annotation is not None
            if stated and self.law.creates and not self.rule.builtin and not self.backward:
                raise Contradiction(f"types {type_} and {result.type}", [self.rule.name])
            raise Unfit("the types differ")
        if MATCHED in env and not carries_over(env[MATCHED], result):
            raise Unfit("the law does not hold of these shapes or widths")
        if self.backward and MATCHED in env and asserts_sizes([*env[MATCHED], result]):
            raise Unfit("forwards it only improves these shapes")
        return in_place_of(roots[0], result) if self.law.creates else result


def _ops_matched(source: Pattern, root: Node) -> list[Node]:
    return [node for env in bind(source, root, {}) for node in env.get(MATCHED, ())]


def speller(root: Node, records: Records) -> Spell:
    """Constants that are made in `root`'s place are spelled in its dialect."""

    def spell(literal: Literal) -> Node:
        nearby = [node for arg in root.args for node in (arg, *arg.args) if node.literal]
        for node in nearby:
            if node.literal is literal:
                return node
        ops = [records.get(root.op.constant), *(node.op for node in (root, *nearby))]
        if literal.type.is_complex and not literal.type.is_shaped:  # only its own dialect has it
            ops += records.values()
        for op in ops:
            if op is not None and "constant" in op.traits:
                try:
                    return make(op, (), literal.type, value=literal)
                except Unfit:
                    continue
        raise Unfit(f"no constant op holds a {literal.type}")

    return spell


def is_matchable(side: Any) -> bool:
    if not isinstance(side, Pattern):
        return False
    operands = [item for part in _patterns(side) for item in part.operands]
    operands = [item.pattern if isinstance(item, Each) else item for item in operands]
    return not any(
        isinstance(item.items if isinstance(item, Star) else item, (Call, Node))
        for item in operands
    )


def _patterns(side: Any) -> list[Pattern]:
    return [piece for piece in pieces(side, into_calls=False) if isinstance(piece, Pattern)]


def _used(item: Any) -> set[str]:
    symbols = [piece for piece in pieces(item) if isinstance(piece, (Var, OpClass))]
    return {key_of(symbol) for symbol in symbols if not isinstance(symbol, OneOperator)}


def _bound_by(side: Pattern) -> set[str]:
    names = set()
    for part in _patterns(side):
        slots = [part.op, part.alias, part.annotation, *part.attrs.values()]
        names |= {key_of(slot) for slot in slots if isinstance(slot, (Var, OpClass))}
    return names | values_in(side)


def values_in(side: Pattern) -> set[str]:
    names = set()
    for part in _patterns(side):
        for item in part.operands:
            item = item.pattern if isinstance(item, Each) else item
            item = item.items if isinstance(item, Star) else item
            if isinstance(item, Var):
                names.add(item._name)
    return names


def _plan(rule: Rule, source: Pattern, target: Any, backward: bool) -> Direction | None:
    """Find where each variable of a direction comes from; None if one comes from nowhere."""
    law = rule.law
    sources = [source]
    if not law.creates:
        if not is_matchable(target):
            return None
        sources.append(target)
    elif any(piece is ANY for piece in pieces(target)):
        return None
    if backward and law.reuses:
        inner = [part for part in target.operands if _is_op(part)]
        if not all(is_matchable(part) and values_in(part) & values_in(source) for part in inner):
            return None
        named = {part: part.named(_alias(part, i)) for i, part in enumerate(inner)}
        sources += named.values()
        operands = [named[part].alias if _is_op(part) else part for part in target.operands]
        target = replace(target, operands=tuple(operands))
    bound = set().union(*map(_bound_by, sources))
    limits = law.backwards_if if backward else ()
    needed = _used((source, target, law.guards, limits))
    definitions: list[Define] = []
    while missing := needed - bound:
        ready = [
            guard
            for guard in (*law.guards, *limits)
            if isinstance(guard, Define)
            and guard.name in missing
            and _used(guard.expression) <= bound
        ]
        if ready:
            definitions.append(ready[0])
            bound.add(ready[0].name)
            continue
        # Sharing its values with the source keeps the mention from matching all over the graph.
        mentions = [
            part
            for part in _patterns(target)
            if part is not target
            and is_matchable(part)
            and _bound_by(part) & missing
            and set() < values_in(part) <= values_in(source)
        ]
        if not mentions:
            return None
        sources.append(mentions[0])
        bound |= _bound_by(mentions[0])
    guards = [guard for guard in (*law.guards, *limits) if not any(guard is d for d in definitions)]
    return Direction(rule, backward, tuple(sources), tuple(definitions), tuple(guards), target, law)


def _alias(part: Pattern, number: int) -> Var:
    return Var(f"kept_{number}") if part.alias is None else part.alias


def _is_op(item: Any) -> bool:
    return isinstance(item, Pattern) and item.op is not CONSTANT


@dataclass(frozen=True)
class Program:
    """What a normal form reads: nodes with operands first, and how many users each has."""

    nodes: Sequence[Node]
    uses: Mapping[Node, int]
    work: Callable[[Head], int] | None = None
    """The run's cost function, for a planner to compare its plans by."""
    price: Callable[[Head], int] | None = None
    """An op's whole cost as extraction adds it up, in one number."""
    memo: dict[Any, Any] = field(default_factory=dict, compare=False)
    """For work that several normal forms share. It lasts as long as this reading."""

    @classmethod
    def of(cls, roots: Sequence[Node]) -> Program:
        return cls.over(postorder(roots), roots)

    @classmethod
    def over(cls, nodes: Sequence[Node], roots: Sequence[Node]) -> Program:
        uses = Counter(roots)
        uses.update([arg for node in nodes for arg in node.args])
        return cls(nodes, uses)

    def where(self, picks: Callable[[Head], Any]) -> list[Node]:
        """The nodes with such a head, in order. Much quicker than asking about each node."""
        heads, distinct = self._heads
        picked = set(filter(picks, distinct))
        return list(compress(self.nodes, map(picked.__contains__, heads))) if picked else []

    @cached_property
    def _heads(self) -> tuple[list[Head], Iterable[Head]]:
        heads = [node.head for node in self.nodes]
        return heads, dict.fromkeys(heads)


class NormalForm(_Described):
    """A rule that reads the whole program and proposes improvements."""

    verb = "improve"

    def __init__(
        self,
        function: Callable[..., Any],
        ops: Sequence[Op | OpClass],
        pack: str,
        late: bool,
        family: str | None = None,
        example: str = "",
    ) -> None:
        super().__init__(function, pack, family)
        self.ops, self.late, self.example = ops, late, example

    def concerns(self, op: Op) -> bool:
        return any(op in item if isinstance(item, OpClass) else op is item for item in self.ops)

    def propose(self, program: Program, records: Records) -> list[tuple[Node, Node]]:
        """Pairs of a node and what may replace it."""
        proposals = []
        with self.blamed():
            for node, replacement in self.function(program):
                builder = self.builder({}, node, records)
                try:
                    result = builder.term(replacement, node.type, is_root=True)
                except (Unfit, Undefined):
                    continue
                if result.type is node.type and result is not node:
                    proposals.append((node, result))
        return proposals


class Edit(_Described):
    """A rule that changes the program in place, for ops that are no terms. See `edits.py`."""

    verb = "edit"

    def __init__(
        self, function: Callable[..., Any], names: Sequence[str], pack: str = "default"
    ) -> None:
        super().__init__(function, pack, None)
        self.names = names


AnyRule = Rule | NormalForm | Edit


def rule(
    function: Callable[..., Law] | None = None,
    /,
    *,
    pack: str = "default",
    example: Mapping[str, Any] | None = None,
    family: str | None = None,
) -> Any:
    """Make a rule of a function: `@rule`, or `@rule(pack="fast-math")`.

    `example` gives values of some variables, from which `eqopt rules verify` starts its search.
    `family` is the name of the rule's file by default. A rule that moves keeps its first one.
    """
    make_rule = partial(Rule, pack=pack, example=example, family=family)
    return make_rule(function) if function else make_rule


def normal_form(
    *ops: Op | OpClass,
    pack: str = "default",
    late: bool = False,
    family: str | None = None,
    example: str = "",
) -> Callable[[Callable[..., Any]], NormalForm]:
    """Make a normal form of a generator. It runs on programs that hold one of `ops`.

    `example` is MLIR on which it fires, for `eqopt rules verify` to test before random programs.
    """
    return lambda function: NormalForm(function, ops, pack, late, family, example)
