"""The evaluator against LLVM's lowering, on samples of every op record.

EQOPT_AGREEMENT=N takes N samples of each record instead of one.
"""

import os
from collections import defaultdict
from random import Random

import numpy as np
import pytest
from executors import Refused, run_iree, run_mlir_batch
from tosa_programs import program

from eqopt.check import inputs
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.check.refinement import Leeway, difference, show
from eqopt.egraph.ops import RESULT
from eqopt.egraph.terms import leaf, make
from eqopt.egraph.types import Unfit
from eqopt.egraph.values import Value, wrap
from eqopt.frontend.parse import parse
from eqopt.rules.ops import records
from eqopt.verify.draws import random_type

SAMPLES = int(os.environ.get("EQOPT_AGREEMENT", 1))
RUNS = 4
IREE_DTYPES = {"i1": bool, "i8": "i1", "i32": "i4", "f16": "f2", "f32": "f4"}
STYLES = (inputs.EDGES, inputs.PLAIN, inputs.EDGES, inputs.BITS, inputs.SMALL, inputs.POSITIVE)

NEWER = [
    *("arith.maximumnumf", "arith.minimumnumf", "arith.subui_extended"),
    *("tosa.argmin", "tosa.row_gather", "tosa.avg_pool2d_adaptive", "tosa.max_pool2d_adaptive"),
]
"""Ops that LLVM 22 lacks. IREE runs them, which is slow."""

NOT_RUN = {
    "math.clampf": "LLVM 22 expands it to give a bound for a value in range, and IREE refuses it",
    **dict.fromkeys(("linalg.pack", "linalg.unpack"), "neither compiles it; see test_packing"),
    "builtin.unrealized_conversion_cast": "it has no meaning of its own",
    **dict.fromkeys(("arith.flush_denormals", "math.isinf", "math.isnormal"), "neither lowers it"),
    "arith.convertf": "LLVM 22 lacks it, and IREE's runtime takes no bf16 from numpy",
    "vector.vscale": "x86 has no scalable vectors",
    "llvm.mlir.constant": "it has no sample: its literal is read as that of arith.constant",
    "tosa.dim": "shapes have no run-time form",
    **{
        n: "shapes have no run-time form"
        for n in records()
        if n.startswith("tosa.") and n.endswith("_shape")
    },
}
"""The records that neither executor can run, with the reason."""

# Either zero may be the maximum of the two, and LLVM picks by instruction.
EITHER_ZERO = (
    "arith.maxnumf",
    "arith.minnumf",
    "tosa.max",
    "tosa.min",
    "tosa.reduce_max",
    "tosa.reduce_min",
    "tosa.clamp",
)


def has_subnormals(array):
    is_float = array.dtype.kind == "f"
    return is_float and ((array != 0) & (abs(array) < np.finfo(array.dtype).tiny)).any()


def lowering_is_wrong(head, arguments):
    """Why the executor is no judge of this run, if it is not. The op's specification is."""
    name, arrays = head.op.name, [value.data for value in arguments]
    if head.attrs.get("rounding"):
        return "it drops the rounding mode"
    if name == "index.ceildivs" and arrays[0] == -(2**63):
        return "it negates the dividend, which overflows"
    if name == "vector.create_mask" and any(abs(int(bound)) >= 2**31 for bound in arrays):
        return "it cuts the bounds to 32 bits"
    if name in ("arith.minimumf", "arith.maximumf") and "nnan" in head["fastmath"]:
        return "it loses the sign of a zero" if not arrays[0].all() else None
    if name == "vector.fma" and head.type.width < 32:
        return "it rounds the product"
    if name in NEWER and any(map(has_subnormals, arrays)):
        return "IREE flushes subnormal numbers to zero"
    starts_finite = name.startswith(("tosa.max_pool2d", "tosa.reduce_m", "tosa.argm"))
    if starts_finite and head.inputs[0].is_float and np.isinf(arrays[0]).any():
        return "it starts from the largest finite number, not from infinity"
    return None


def is_printable(type_):
    parts = type_.parts or [type_]
    return all(
        part.is_plain and (part.is_signless or part.element.text in ("f16", "bf16", "f32", "f64"))
        for part in parts
    )


def is_iree_ready(type_):
    return all(
        part.is_tensor and part.is_static and part.size and part.element.text in IREE_DTYPES
        for part in type_.parts or [type_]
    )


def ask_iree(text, head, runs):
    dtypes = [IREE_DTYPES[type_.element.text] for type_ in head.inputs]
    calls = [("main", [v.data.astype(d) for v, d in zip(given, dtypes)]) for given, _ in runs]
    try:
        answers = run_iree(text, calls)
    except Refused as refusal:
        return refusal
    types = head.type.parts or [head.type]
    return [[wrap(a, t.width) if t.is_int else a for a, t in zip(run, types)] for run in answers]


def sample(op, rng):
    """A function of one op, its head, and runs of it that the evaluator finds defined."""
    for _ in range(2000):
        try:
            types, attrs, result = op.sample(rng, random_type(rng, op.name.split(".")[0]))
            node = make(op, map(leaf, types), result, **attrs)
        except (Unfit, TypeError):  # TypeError: the sampler gave None
            continue
        if not all(map(is_iree_ready if op.name in NEWER else is_printable, (*types, result))):
            continue
        roots = [make(RESULT, [node], index=i) for i in range(len(result.parts))] or [node]
        text = program(*roots, arguments=node.args)
        if runs := defined_runs(text, node.head, rng):
            return text, node.head, runs
    return None


def defined_runs(text, head, rng):
    subject, runs = Program(parse(text, "<sample>")), []
    source = inputs.Inputs(head.inputs, [*head.inputs, head.type], [], rng.getrandbits(32))
    for attempt in range(24 if head.inputs else 1):
        sizes, floats = source.sizes(), inputs.MODERATE[attempt % 3]
        floats = floats if leeway_of(head).tolerance else None
        arguments = source.arguments(sizes, STYLES[attempt % len(STYLES)], floats)
        outcome = evaluate(subject, ("main",), arguments)
        source.learn(sizes, outcome.steps, outcome.ending == RETURNED)
        values = [*arguments, *outcome.outputs.values()]
        is_small = all(max([value.data.size, *value.data.shape]) < 600 for value in values)
        if outcome.ending == RETURNED and is_small and not lowering_is_wrong(head, arguments):
            runs.append((arguments, list(outcome.outputs.values())))
        if len(runs) == RUNS:
            break
    return runs


def leeway_of(head):
    flags = set(head.attrs.get("fastmath", ()))
    widths = [t.width for t in (head.type, *head.inputs) if t.is_float]
    if widths and (not head.op.exact(head) or flags - {"nnan", "ninf", "nsz"}):
        return Leeway({64: 1e-12, 32: 1e-5}.get(min(widths), 0.04))
    either = head.op.name.startswith(EITHER_ZERO) or head.attrs.get("kind") in (
        "maxnumf",
        "minnumf",
    )
    return Leeway(ignores_zero_sign="nsz" in flags or either)


def compare(ops, attempt=0):
    """For each op, its disagreements and refusals, and how many runs agreed."""
    samples = [
        (op, found)
        for op in ops
        for i in range(SAMPLES)
        if op.sample and (found := sample(op, Random(f"{op} {attempt} {i}")))
    ]
    answers = run_mlir_batch(
        [
            (text, [("main", [value.data for value in arguments]) for arguments, _ in runs])
            for op, (text, _, runs) in samples
            if op.name not in NEWER
        ]
    )[::-1]
    wrong, refused, agreed = defaultdict(list), defaultdict(list), defaultdict(int)
    for op, (text, head, runs) in samples:
        answer = ask_iree(text, head, runs) if op.name in NEWER else answers.pop()
        if isinstance(answer, Refused):
            refused[op.name].append(str(answer))
            continue
        for (arguments, ours), theirs in zip(runs, answer):
            faults = [
                difference(want, Value(np.asarray(got)), leeway_of(head))
                for want, got in zip(ours, theirs, strict=True)
            ]
            if any(faults):
                wrong[op.name].append((text, list(map(show, arguments)), faults))
            else:
                agreed[op.name] += 1
    return wrong, refused, agreed


def assert_agreement(names):
    """An op whose samples were all refused gets others."""
    total = 0
    for attempt in range(8):
        wrong, refused, agreed = compare([records()[name] for name in names], attempt)
        assert not wrong
        total += sum(agreed.values())
        names = [name for name in names if not agreed[name]]
    print(f"{total} runs agree")
    assert not {name: refused[name] for name in names}


def test_records_agree_with_llvm():
    assert_agreement([name for name in records() if name not in NOT_RUN and name not in NEWER])


@pytest.mark.skipif(SAMPLES == 1, reason="slow: set EQOPT_AGREEMENT=2 or more")
def test_newer_records_agree_with_iree():
    assert_agreement(NEWER)
