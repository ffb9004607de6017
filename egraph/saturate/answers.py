"""What the rules say about a match.

egglog finds a query and reports the heads in it. Guards and right-hand sides depend on those
alone, so each distinct report is answered once, with a recipe that egglog applies to all alike.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, lru_cache
from typing import Any, NamedTuple

from eqopt.egraph.language.binding import commutes, is_number
from eqopt.egraph.language.laws import Direction, Records, Rule
from eqopt.egraph.language.patterns import CONSTANT, Each, OpClass, Pattern, pieces
from eqopt.egraph.language.role_patterns import Operators, idiom
from eqopt.egraph.saturate.queries import Arities, Link, Members, Numbers, Query, Table, queries_of
from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.uses import use_of

# A query of more ops waits until the numbers in its pattern have turned up in their places.
_LARGEST_PLAIN = 2


class Recipe(NamedTuple):
    """How to build a right-hand side. Its ops are numbered on from those of the matched query."""

    direction: Direction
    unions: bool
    ops: tuple[tuple[Op, tuple[int, ...]], ...]
    result: int


class Answer(NamedTuple):
    recipe: Recipe
    heads: tuple[Head, ...]


def table_op(head: Head) -> Op:
    """Constants share a table, however they are spelled."""
    return CONSTANT if head.literal else head.op


class Oracle:
    """Answers for one set of rules. It remembers them, so no guard is asked twice."""

    def __init__(self, rules: Iterable[Rule], records: Records) -> None:
        self.records = records
        # Working out a rule's directions takes long, so a built-in one waits for its ops.
        self._directions = {rule: None if rule.builtin else _with_ops(rule) for rule in rules}
        self._operators: dict[Table, set[str]] = defaultdict(set)
        self._arities: dict[Op, list[int]] = {}
        self._answers: dict[Query, dict[tuple[Head, ...], list[Answer]]] = {}
        self.queries: dict[Query, list[Direction]] = {}
        self._numbers: dict[Query, set[Numbers]] = {}
        self._spelling: dict[Query, str] = {}
        self._tables: dict[Query, frozenset[Table]] = {}
        self._needing: dict[Link, list[tuple[Query, frozenset[Link]]]] = defaultdict(list)

    def possible(self, links: Set[Link]) -> set[Query]:
        """The queries that could occur in an e-graph with these links."""
        return {query for link in links for query, needed in self._needing[link] if needed <= links}

    def possible_with(self, tables: Set[Table]) -> set[Query]:
        """The same, if these tables could be linked in every way."""
        return {query for query, needed in self._tables.items() if needed <= tables}

    def in_order(self, queries: Iterable[Query]) -> list[Query]:
        """The same order in every run."""
        return sorted(queries, key=self._spelling.__getitem__)

    def meet(self, tables: Iterable[Table], heads: Iterable[Head]) -> None:
        """Extend `queries` to the patterns that these ops, operand counts and uses allow."""
        changed: dict[Op, None] = {}
        for head in heads:
            use, known = use_of(head), self._operators[head.op, len(head.inputs)]
            if use and use.operator not in known:
                known.add(use.operator)
                changed[use.op] = None
        for op, arity in tables:
            if arity not in self._arities.setdefault(op, []):
                self._arities[op].append(arity)
                changed[op] = None

        @cache
        def members(ops: OpClass) -> Arities:
            fitting = {
                op: [n for n in arities if ops.may_match(op, self._operators[op, n])]
                for op, arities in self._arities.items()
                if op in ops
            }
            return {op: arities for op, arities in fitting.items() if arities}

        dialects = {None, *(op.name.partition(".")[0] for op in self._arities)}
        due: list[tuple[Direction, set[Op], list[OpClass]]] = []
        for rule, directions in self._directions.items() if changed else ():
            if getattr(rule, "dialect", None) not in dialects:
                continue
            if directions is None and any(self._may_occur(side, members) for side in _sides(rule)):
                directions = self._directions[rule] = _with_ops(rule)
            due += directions or ()

        found: dict[int, list[tuple[Query, Numbers]]] = {}  # a law and its instances share sources
        for direction, ops, classes in due:
            if not ops <= self._arities.keys():
                continue
            if not all(members(some) for some in classes if isinstance(some, Operators)):
                continue
            # Any pattern may hold a bare number, which is a constant.
            named = (CONSTANT, *ops, *[op for some in classes for op in members(some)])
            if any(op in changed for op in named):
                if id(direction.sources) not in found:
                    at_hand = _frozen({op: self._arities.get(op, ()) for op in (CONSTANT, *ops)})
                    by_class = tuple([(some, _frozen(members(some))) for some in classes])
                    found[id(direction.sources)] = _queries(direction, at_hand, by_class)
                for query, numbers in found[id(direction.sources)]:
                    self._add(query, numbers if len(query.ops) > _LARGEST_PLAIN else frozenset())
                    if direction not in self.queries[query]:
                        self.queries[query].append(direction)
                        self._answers.pop(query, None)

    def _may_occur(self, side: Pattern, members: Members) -> bool:
        if isinstance(side.op, OpClass):
            is_there = bool(members(side.op))
        else:
            is_there = side.op in self._arities or "constant" in side.op.traits
        inner = (part for part in side.operands if isinstance(part, Pattern))
        if is_there and all(self._may_occur(part, members) for part in inner):
            return True
        return (other := idiom(side)) is not None and self._may_occur(other, members)

    def _add(self, query: Query, numbers: Numbers) -> None:
        if query not in self.queries:
            self.queries[query], self._numbers[query] = [], set()
            self._spelling[query], links, self._tables[query] = _facts(query)
            self._needing[max(links, key=len)].append((query, links))
        self._numbers[query].add(numbers)
        for probe, _ in numbers:
            if probe not in self.queries:
                self._add(probe, frozenset())

    def with_numbers_in_place(self, queries: Iterable[Query]) -> set[Query]:
        """Those for which each number of some pattern has been reported as that operand."""

        @cache
        def is_reported(probe: Query, _: str, number: Any) -> bool:  # 0, 0.0 and -0.0 are equal
            reported = self._answers.get(probe, ())
            return any(is_number(heads[0].literal, number) for heads in reported)

        return {
            query
            for query in queries
            if any(
                all(is_reported(probe, repr(number), number) for probe, number in numbers)
                for numbers in self._numbers[query]
            )
        }

    def answer(self, query: Query, heads: tuple[Head, ...]) -> list[Answer]:
        known = self._answers.setdefault(query, {})
        if heads not in known:
            known[heads] = self._work_out(query, heads)
        return known[heads]

    def _work_out(self, query: Query, heads: tuple[Head, ...]) -> list[Answer]:
        nodes: dict[int, Node] = {}
        for index, (head, (_, operands)) in enumerate(zip(heads, query.ops)):
            for position, operand in enumerate(operands):
                if operand not in nodes:
                    nodes[operand] = leaf(head.inputs[position], head.statics[position])
            nodes[index] = Node(head, tuple([nodes[operand] for operand in operands]))
        roots = [nodes[root] for root in query.roots]

        answers = []
        for direction in self.queries[query]:
            seen: set[object] = set()
            for result in direction.apply(roots, self.records):
                if not seen:
                    numbers = {node: number for number, node in nodes.items()}
                    seen.add(_outline(roots[0], numbers, direction.rule.law.creates))
                outline = _outline(result, numbers, direction.rule.law.creates)
                if outline not in seen:
                    seen.add(outline)
                    answer = _answer(direction, query, roots[0], result, numbers)
                    # Reusing an op is no improvement, and outside one class it would never end.
                    if answer.recipe.unions or not (direction.backward and direction.law.reuses):
                        answers.append(answer)
        return answers


_FrozenArities = tuple[tuple[Op, tuple[int, ...]], ...]


def _frozen(arities: Arities) -> _FrozenArities:
    entries = [(op, tuple(counts)) for op, counts in arities.items() if counts]
    return tuple(sorted(entries, key=lambda entry: entry[0].name))


@lru_cache(maxsize=16384)
def _queries(
    direction: Direction,
    at_hand: _FrozenArities,
    by_class: tuple[tuple[OpClass, _FrozenArities], ...],
) -> list[tuple[Query, Numbers]]:
    """The files of a batch mostly have the same ops, and spelling these out is half their time."""
    members = {ops: dict(found) for ops, found in by_class}
    arities = {op: counts for _, found in by_class for op, counts in found} | dict(at_hand)
    return list(queries_of(direction.sources, arities, members.__getitem__, direction.guards))


@lru_cache(maxsize=16384)
def _facts(query: Query) -> tuple[str, frozenset[Link], frozenset[Table]]:
    return repr(query), query.links(), frozenset((op, len(a)) for op, a in query.ops)


def _sides(rule: Rule) -> list[Pattern]:
    """Those that a direction may start from."""
    ways = [law.right for law in rule.laws if law.backwards and isinstance(law.right, Pattern)]
    return [law.left for law in rule.laws] + ways


@lru_cache(maxsize=4096)
def _with_ops(rule: Rule) -> list[tuple[Direction, set[Op], list[OpClass]]]:
    return [(direction, *_ops_wanted(direction)) for direction in rule.directions]


def _ops_wanted(direction: Direction) -> tuple[set[Op], list[OpClass]]:
    ops, classes = set(), []
    for source in direction.sources:
        parts = list(pieces(source, into_calls=False))
        optional = {id(p) for run in parts if isinstance(run, Each) for p in pieces(run)}
        for piece in parts:
            if not isinstance(piece, Pattern):
                continue
            if isinstance(piece.op, OpClass):
                classes.append(piece.op)
            elif id(piece) in optional:  # the run may be empty, and a class need have no member
                classes.append(OpClass(piece.op.name, piece.op))
            else:
                ops.add(CONSTANT if "constant" in piece.op.traits else piece.op)
    return ops, classes


def _outline(node: Node, numbers: Mapping[Node, int], ignore_order: bool) -> object:
    """Equal for two terms that are the same but for the order of commuting operands."""
    outlines: dict[Node, object] = {}
    for part in postorder([node]):
        args = [outlines[arg] for arg in part.args]
        if numbers.get(part, 0) < 0:
            outlines[part] = numbers[part]
        elif ignore_order and len(args) > 1 and commutes(part.head):
            outlines[part] = (part.head, frozenset(args[:2]), *args[2:])
        else:
            outlines[part] = (part.head, *args)
    return outlines[node]


def _answer(
    direction: Direction, query: Query, root: Node, result: Node, matched: Mapping[Node, int]
) -> Answer:
    built = postorder([result], known=matched)
    numbers = {**matched, **{node: len(query.ops) + i for i, node in enumerate(built)}}
    ops = tuple((table_op(node.head), tuple([numbers[a] for a in node.args])) for node in built)
    # An operand that goes takes its undefined behaviour along, so the sides are then not equal.
    # It also keeps the leaves of a class the same for all its nodes, which placement relies on.
    keeps_operands = _variables([root], matched) == _variables([result], matched)
    unions = keeps_operands and direction.equates(root)
    recipe = Recipe(direction, unions, ops, numbers[result])
    return Answer(recipe, tuple([node.head for node in built]))


def _variables(roots: Sequence[Node], numbers: Mapping[Node, int]) -> set[Node]:
    return {node for node in postorder(roots) if numbers.get(node, 0) < 0}
