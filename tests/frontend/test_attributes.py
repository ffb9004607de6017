"""No rule and no evaluator takes an op with an inherent attribute that eqopt does not model."""

import importlib.util
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

import pytest
from edit_cases import EDITS
from effectful_programs import effectful_program
from support import ROOT, function, op_names, optimised

from eqopt.check import check_modules
from eqopt.check.handlers import handlers
from eqopt.dialects import records
from eqopt.dialects.statements import STATEMENTS
from eqopt.egraph.terms.nodes import leaf
from eqopt.egraph.terms.ssa import UNMODELLED, Effect
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.attributes import SEGMENTS, attributes_of, is_inherent
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.editing import Editor
from eqopt.frontend.mlir.ordered import STABLEHLO_WITH_EFFECTS
from eqopt.frontend.mlir.walking import within
from eqopt.frontend.text.parse import parse
from eqopt.verify.draws import random_type
from eqopt.verify.edits import edited
from eqopt.verify.workshop import Workshop, dialect_of, sampled
from eqopt.verify.writer import writing

# No rule takes these, and the evaluator treats them as calls that leave the program.
STOOD_IN_FOR = (*STABLEHLO_WITH_EFFECTS, "stablehlo.composite", "stablehlo.custom_call", "sdy.")
UNREGISTERED = ("tm_tensor.",)  # MLIR has no list of their attributes
# The bindings have no classes for these dialects, so the names are from the ops' definitions.
WITHOUT_CLASSES = {
    "index.constant": {"value"},
    "index.cmp": {"pred"},
    "iree_linalg_ext.scan": {"dimension", "inclusive"},
    "ub.poison": {"value"},
    "bufferization.alloc_tensor": {"memory_space"},
    "bufferization.materialize_in_destination": {"restrict", "writable"},
    "bufferization.to_buffer": {"read_only"},
    "bufferization.to_tensor": {"restrict", "writable"},
}


@cache
def listed_by_mlir():
    """Each op's attributes, from the classes that MLIR generates out of its definitions."""
    found = dict(WITHOUT_CLASSES)
    for package, folder in (("jaxlib", "mlir/dialects"), ("iree.compiler", "dialects")):
        if (spec := importlib.util.find_spec(package)) is None:
            pytest.skip(f"needs {package}")
        for path in (Path(spec.submodule_search_locations[0]) / folder).glob("_*_ops_gen.py"):
            for text in path.read_text().split("\nclass "):
                if (name := re.search(r'OPERATION_NAME = "(.*)"', text)) and "Adaptor(" not in text[
                    :99
                ]:
                    found[name[1]] = set(re.findall(r'attributes\["(\w+)"\]', text)) - {SEGMENTS}
    return found


def modelled(name):
    known, record = set(STATEMENTS.get(name, ())), records().get(name)
    while record:
        known |= {codec.mlir_name or key for key, codec in record.attrs.items()}
        record = record.fallback
    return known


def test_every_attribute_that_mlir_lists_is_modelled_and_told_from_a_discardable_one():
    names = {
        name
        for name in (*records(), *STATEMENTS, *handlers())
        if not name.startswith(STOOD_IN_FOR + UNREGISTERED)
    }
    assert {name.partition(".")[0] for name in names - set(listed_by_mlir())} <= {"index"}
    with parse("", "<test>").context, ir.Location.unknown():
        for name in sorted(names):
            listed, blank = listed_by_mlir().get(name, set()), ir.Operation.create(name, ip=False)
            assert listed <= modelled(name), name
            assert all(is_inherent(blank, key) for key in listed), name
            assert not is_inherent(blank, "some_note"), name


def test_a_record_that_lacks_an_attribute_reads_no_op_that_has_it():
    tried = 0
    for op in [op for op in records().values() if op.sample and op.attrs]:
        rng = Random(op.name)
        signature = sampled(rng, op, random_type(rng, dialect_of(op)))
        if not signature:
            continue
        inputs, attrs, result = signature
        with writing() as writer:
            writer.value(Workshop(records()).attempt(op, list(map(leaf, inputs)), attrs, [result]))
            made = writer.entry.operations[-1].operation
            present = dict(attributes_of(made))
            for key in [k for k, c in op.attrs.items() if (c.mlir_name or k) in present]:
                lesser = replace(
                    op, attrs={k: c for k, c in op.attrs.items() if k != key}, fallback=None
                )
                converter = Converter(made.context, {**records(), op.name: lesser})
                operands = [leaf(converter.types.read(value.type)) for value in made.operands]
                assert converter.read(made, operands) is None, (op.name, key)
                tried += 1
    assert tried > 150


def test_a_table_that_lacks_an_attribute_hides_the_op_from_every_edit():
    tried = set()
    for seed in range(12):
        module = parse(effectful_program(seed), "<test>")
        converter = Converter(module.context, records())
        for op in within(module.operation):
            for key in set(dict(attributes_of(op))) & set(STATEMENTS.get(op.name, ())):
                if (op.name, key) not in tried:
                    tried.add((op.name, key))
                    lesser = {k: codec for k, codec in STATEMENTS[op.name].items() if k != key}
                    seen = Editor(op, converter, {**STATEMENTS, op.name: lesser}).root
                    assert seen.name == UNMODELLED and Effect.OTHER in seen.effect
    assert len(tried) > 40


def test_without_its_row_an_unsigned_loop_is_neither_edited_nor_evaluated(monkeypatch):
    body = """%c1 = arith.constant 1 : index\n%c2 = arith.constant 2 : index
    scf.parallel unsigned (%i) = (%c1) to (%c2) step (%c1) { memref.store %i, %m[] : memref<index> }
    return %c1 : index"""
    text = function("%m: memref<index>", body, "index")
    assert edited(parse(text, "<test>"), EDITS)["loop_of_one_trip"]
    monkeypatch.setitem(STATEMENTS, "scf.parallel", {})
    assert not edited(module := parse(text, "<test>"), EDITS)
    assert check_modules(module, module, runs=2).status == "undecided"


@pytest.mark.parametrize(("flags", "count"), [("overflow<nsw>", 2), ("", 1)])
def test_ops_that_differ_in_a_hidden_property_stay_apart(flags, count):
    body = (
        f"%p = llvm.add %x, %x {flags} : i32\n%q = llvm.add %x, %x : i32\nreturn %p, %q : i32, i32"
    )
    assert op_names(optimised(function("%x: i32", body, "i32, i32")).ir).count("llvm.add") == count


def test_the_checker_runs_an_unsigned_loop_across_the_largest_signed_number():
    text = (ROOT / "tests/filecheck/parallel-unsigned.mlir").read_text()
    idle = re.sub(r"(?m)^ +memref\.store.*", "", text)
    assert check_modules(parse(text, "<a>"), parse(idle, "<b>"), runs=2).status == "counterexample"
