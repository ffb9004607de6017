"""Extraction on random e-graphs, against trying every choice."""

from itertools import product
from random import Random

import pytest
from support import ROOT, function, op_names, optimised

from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.extract.ilp import solver
from eqopt.egraph.extract.reach import Reach
from eqopt.egraph.extract.search import extract, price_of
from eqopt.egraph.extract.slots import Slots
from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.snapshot import Snapshot
from eqopt.egraph.terms.types import I32
from eqopt.egraph.terms.units import Scope, Unit

PRICED = Op("test.priced", work=lambda head: head["price"])


def random_slots(seed, cyclic):
    random, nodes = Random(seed), [leaf(I32)]

    def head(operands):
        return Head.of(PRICED, (I32,) * len(operands), {"price": random.randint(1, 9)}, I32)

    classes = [[(nodes[0].head, ())]]
    for number in range(1, 8):
        operands = tuple(random.choices(range(number), k=random.randint(1, 2)))
        nodes.append(Node(head(operands), tuple(nodes[i] for i in operands)))
        classes.append([(nodes[-1].head, operands)])
        for _ in range(random.randint(0, 2)):
            operands = tuple(random.choices(range(8 if cyclic else number), k=random.randint(1, 2)))
            classes[-1].append((head(operands), operands))
    revision = Revision(Unit("@f", dict.fromkeys(nodes[1:], Scope()), nodes[-2:]))
    numbers = {node: i for i, node in enumerate(nodes)}
    return Slots(
        Reach(revision, Snapshot(classes, {}, numbers, {}, {revision: nodes})), CostModel()
    )


def is_acyclic(choice):
    done = set()
    while (
        ready := {slot for slot, option in choice.items() if done.issuperset(option.operands)}
        - done
    ):
        done |= ready
    return len(done) == len(choice)


def optimum(slots):
    choices = (slots.needed(dict(enumerate(options))) for options in product(*slots.options))
    return min(price_of(choice) for choice in choices if is_acyclic(choice))


@pytest.mark.parametrize("seed", range(40))
def test_the_search_is_exact_without_cycles(seed):
    slots = random_slots(seed, cyclic=False)
    assert price_of(extract(slots)) == optimum(slots)


@pytest.mark.parametrize("seed", range(40))
def test_with_cycles_the_search_is_valid_and_the_ilp_exact(seed):
    pytest.importorskip("highspy")
    slots = random_slots(seed, cyclic=True)
    searched, solved = extract(slots), slots.needed(solver(60)(slots))
    assert is_acyclic(searched) and is_acyclic(solved)
    assert (
        optimum(slots)
        == price_of(solved)
        <= price_of(searched)
        <= price_of(slots.needed(slots.own))
    )


@pytest.mark.parametrize("extractor", ["greedy", "ilp"])
def test_a_whole_block_changes_its_layout_at_once(extractor):
    result = optimised((ROOT / "examples" / "residual-block.mlir").read_text(), extract=extractor)
    assert op_names(result.ir).count("tosa.transpose") == 1


def test_work_never_moves_into_a_loop():
    body = """
      %t = tosa.transpose %x perms([1, 0]) : (tensor<64x64xf32>) -> tensor<64x64xf32>
      %e = tosa.exp %t : (tensor<64x64xf32>) -> tensor<64x64xf32>
      scf.for %i = %n to %m step %s {
        %back = tosa.transpose %e perms([1, 0]) : (tensor<64x64xf32>) -> tensor<64x64xf32>
        "acme.use"(%back) : (tensor<64x64xf32>) -> ()
      }
      return"""
    names = op_names(
        optimised(function("%x: tensor<64x64xf32>, %n: index, %m: index, %s: index", body, "")).ir
    )
    assert names.index("tosa.exp") < names.index("scf.for")


def test_equal_ops_that_share_an_anchor_make_no_cycle():
    x = leaf(I32)
    head, dear = (Head.of(PRICED, (I32,), {"price": price}, I32) for price in (1, 9))
    first = Node(dear, (x,))
    there = Node(head, (first,))
    back = Node(head, (there,))
    revision = Revision(Unit("@f", dict.fromkeys([first, there, back], Scope()), [back]))
    for node in (there, back):
        revision.move_up(node, 0)
    classes = [[(x.head, ())], [(dear, (0,)), (head, (2,))], [(head, (1,))]]
    numbers = {x: 0, first: 1, there: 2, back: 1}
    snapshot = Snapshot(classes, {}, numbers, {}, {revision: [back, there, first, x]})
    choice = extract(Slots(Reach(revision, snapshot), CostModel()))
    assert is_acyclic(choice) and len(choice) == 2
