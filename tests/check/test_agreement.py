"""The evaluator against independent executors, on samples of every op record.

EQOPT_AGREEMENT=N takes N samples of each record instead of one.
"""

import os
import re
from collections import defaultdict
from random import Random

import numpy as np
from executors import Refused, lower_packing, run_folder, run_iree, run_mlir_batch
from tosa_programs import program

from eqopt.check import inputs
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.check.refinement import Leeway, difference, show
from eqopt.dialects import complex as complex_
from eqopt.dialects import records
from eqopt.dialects.common.kernels import to_float
from eqopt.egraph.terms.nodes import leaf, make, with_args
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Value, wrap
from eqopt.frontend.text.parse import parse
from eqopt.verify.draws import random_type

SAMPLES = int(os.environ.get("EQOPT_AGREEMENT", 1))
RUNS = 4
IREE_DTYPES = {"i1": bool, "i8": "i1", "i32": "i4", "f16": "f2", "f32": "f4"}
STYLES = (inputs.EDGES, inputs.PLAIN, inputs.EDGES, inputs.BITS, inputs.SMALL, inputs.POSITIVE)

NEWER = [
    *("arith.maximumnumf", "arith.minimumnumf", "arith.subui_extended"),
    *("tosa.argmin", "tosa.row_gather", "tosa.avg_pool2d_adaptive", "tosa.max_pool2d_adaptive"),
    "linalg.softmax",
]
"""Ops that LLVM 22 lacks, or does not lower. IREE runs them."""

FOLDED = [
    *("arith.convertf", "arith.flush_denormals", "math.isinf", "math.isnormal", "tosa.dim"),
    *(name for name in records() if name.startswith("tosa.") and name.endswith("_shape")),
]
"""Ops that neither compiles. MLIR's constant folder computes them."""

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
    if name == "math.fpowi" and head.inputs[1].width == 1:
        return "its loop over the bits of an i1 exponent does not end"
    if name == "math.fpowi" and head.type.width < 32 and (abs(arrays[1] * 1.0) > 4).any():
        return "it rounds at each squaring"
    if name == "vector.create_mask" and any(abs(int(bound)) >= 2**31 for bound in arrays):
        return "it cuts the bounds to 32 bits"
    if name in ("arith.minimumf", "arith.maximumf") and ((arrays[0] == 0) & (arrays[1] == 0)).any():
        return "it loses the sign of a zero"
    is_padded_max = name.startswith("tosa.max_pool2d") and any(head["pad"])
    if is_padded_max and head.type.is_float and np.isnan(arrays[0]).any():
        return "its padding wins a window in which all is ignored as NaN"
    if name == "vector.fma" and head.type.width < 32:
        return "it rounds the product"
    if name == "arith.convertf" and (to_float(arrays[0], head.type) != arrays[0]).any():
        return "MLIR folds it only where it does not round"
    if name in NEWER and any(map(has_subnormals, arrays)):
        return "IREE flushes subnormal numbers to zero"
    starts_finite = name.startswith(("tosa.max_pool2d", "tosa.reduce_m", "tosa.argm"))
    if starts_finite and head.inputs[0].is_float and np.isinf(arrays[0]).any():
        return "it starts from the largest finite number, not from infinity"
    return None


def is_printable(type_):
    parts = type_.parts or [type_]
    return all(
        part.is_plain and (part.is_int or part.element.text in ("f16", "bf16", "f32", "f64"))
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
    types = head.type.parts or [head.type]
    return [
        [wrap(array, t.width) if t.is_int else array for array, t in zip(run, types)]
        for run in run_iree(text, calls)
    ]


def for_llvm_22(name, text):
    if name in ("linalg.pack", "linalg.unpack"):
        return lower_packing(text)
    if name == "math.clampf":  # its expansion takes the bounds in the wrong order
        return re.sub(r"to \[(%\w+), (%\w+)\]", r"to [\2, \1]", text)
    return text


def ask(samples):
    """For each sample, the results of its runs or a `Refused`."""
    answers, batch = {}, {}
    for number, (op, (text, head, runs)) in enumerate(samples):
        calls = [("main", [value.data for value in arguments]) for arguments, _ in runs]
        try:
            if op.name in NEWER:
                answers[number] = ask_iree(text, head, runs)
            elif op.name in FOLDED:
                answers[number] = run_folder(text, calls)
            else:
                batch[number] = for_llvm_22(op.name, text), calls
        except Refused as refusal:
            answers[number] = refusal
    answers.update(zip(batch, run_mlir_batch(list(batch.values()))))
    return [answers[number] for number in range(len(samples))]


def by_parts(node):
    """The arguments and results of the op, with two floats for each complex number."""
    parts = [
        [leaf(x.type.real), leaf(x.type.real)] if x.type.is_complex else [x] for x in node.args
    ]
    node = with_args(node, tuple(make(complex_.create, p) if p[1:] else p[0] for p in parts))
    results = (
        [make(op, [node]) for op in (complex_.re, complex_.im)] if node.type.is_complex else [node]
    )
    return [x for part in parts for x in part], results


def sample(op, rng):
    """A function of one op, its head, and runs of it that the evaluator finds defined."""
    for _ in range(2000):
        try:
            types, attrs, result = op.sample(rng, random_type(rng, op.name.split(".")[0]))
            node = make(op, map(leaf, types), result, **attrs)
        except (Unfit, TypeError):  # TypeError: the sampler gave None
            continue
        roots = [make(RESULT, [node], index=i) for i in range(len(result.parts))] or [node]
        arguments = node.args
        if op.name.startswith("complex."):
            arguments, roots = by_parts(node)
        fits = is_iree_ready if op.name in NEWER else is_printable
        if not all(
            fits(x.type) for x in (arguments if op.name in FOLDED else (*arguments, *roots))
        ):
            continue
        text = program(*roots, arguments=arguments)
        if runs := defined_runs(text, node.head, [x.type for x in arguments], rng):
            return text, node.head, runs
    return None


def defined_runs(text, head, types, rng):
    subject, runs = Program(parse(text, "<sample>")), []
    source = inputs.Inputs(types, [*types, head.type], [], rng.getrandbits(32))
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
    types = [t.real if t.is_complex else t for t in (head.type, *head.inputs)]
    widths = [t.width for t in types if t.is_float]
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
    wrong, refused, agreed = defaultdict(list), defaultdict(list), defaultdict(int)
    for (op, (text, head, runs)), answer in zip(samples, ask(samples)):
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


def test_records_agree_with_mlir_runner():
    others = {*NEWER, *FOLDED, "vector.vscale"}  # x86 has no scalable vectors
    # These take their maps and body from MLIR itself: see tests/dialects/test_linalg.py.
    others |= {
        op.name for op in records().values() if "implied_region" in op.traits and not op.sample
    }
    others.add("linalg.index")  # the bodies of the random generics hold it
    # tests/dialects/test_stablehlo_records.py has another judge for these.
    names = [name for name in records() if not name.startswith(("stablehlo.", "chlo.", "sdy."))]
    assert_agreement([name for name in names if name not in others])


def test_newer_records_agree_with_iree():
    assert_agreement(NEWER)


def test_records_that_nothing_compiles_agree_with_the_folder():
    assert_agreement(FOLDED)
