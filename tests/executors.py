"""Executors that share no code with eqopt: IREE's CPU back end, mlir-runner 22, MLIR's folder.

All take MLIR text and calls, each a function's name and its numpy arguments, and give each call's
results. A test that needs a missing one is skipped.
"""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from eqopt.dialects import arith, records
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.types import Unfit, scalar
from eqopt.egraph.terms.values import Literal, dtype_of, unsigned, wrap
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.types import Types
from eqopt.frontend.text.parse import parse

MLIR_BIN = Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin"))

_SECONDS = 300

_TOSA = "func.func(tosa-to-scf,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor)"
_TO_LLVM = (
    f"func.func(tosa-optional-decompositions),{_TOSA},func.func(convert-elementwise-to-linalg),"
    "func.func(lower-vector-mask),one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map},"
    "convert-bufferization-to-memref,convert-linalg-to-loops,"
    "func.func(lower-vector-multi-reduction),convert-vector-to-scf,memref-expand,"
    "convert-complex-to-standard,"
    "expand-strided-metadata,lower-affine,arith-expand,math-expand-ops{ops=clampf},convert-math-to-funcs,convert-scf-to-cf,"
    "convert-vector-to-llvm,func.func(convert-math-to-llvm),convert-math-to-libm,"
    "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts"
)


class Refused(Exception):
    """An executor could not compile or run a program."""


def _tool(name):
    if not (MLIR_BIN / name).exists():
        pytest.skip(f"needs {name} from Debian's mlir-22-tools, or in $MLIR_BIN")
    return str(MLIR_BIN / name)


def _run(command, text, may_fail=False):
    try:
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refused(f"{Path(command[0]).name} does not finish") from None
    if done.returncode < 0 or (done.returncode and not may_fail):
        errors = [line for line in done.stderr.splitlines() if "error" in line.lower()]
        raise Refused((errors or [f"{Path(command[0]).name} exited {done.returncode}"])[0][:300])
    return done


def _generic(module):
    """LLVM 22 packs the hex form of i1 elements otherwise, so those are spelled out."""

    def spelled(match):
        shape = [int(extent) for extent in match[3].split("x")[:-1]]
        bits = np.frombuffer(bytes.fromhex(match[1]), np.uint8).reshape(shape) & 1
        return f"dense<{bits.tolist()}>{match[2]}"

    text = module.operation.get_asm(print_generic_op_form=True)
    return re.sub(r'dense<"0x(\w+)">( : tensor<((?:\d+x)+)i1>)', spelled, text)


def lower_tosa(text):
    """TOSA lowered by LLVM 22, which takes programs that IREE's validation does not."""
    command = [_tool("mlir-opt"), f"--pass-pipeline=builtin.module({_TOSA},canonicalize)"]
    command.append("--mlir-print-elementsattrs-with-hex-if-larger=-1")  # for the way back
    return _run(command, _generic(parse(text, "<test>"))).stdout


def lower_packing(text):
    """`linalg.pack` and `unpack` as pads, reshapes and transposes: no pass does that."""
    name = "unpack" if "linalg.unpack" in text else "pack"
    parts = {
        "pack": ("tensor.pad", "tensor.expand_shape", "linalg.transpose"),
        "unpack": (
            "tensor.empty",
            "linalg.transpose",
            "tensor.collapse_shape",
            "tensor.extract_slice",
        ),
    }[name]
    handle, handles = (
        f'!transform.op<"linalg.{name}">',
        ", ".join(f'!transform.op<"{p}">' for p in parts),
    )
    script = f"""module attributes {{transform.with_named_sequence}} {{ {text}
      transform.named_sequence @__transform_main(%root: !transform.any_op) {{
        %op = transform.structured.match ops{{["linalg.{name}"]}} in %root : (!transform.any_op) -> {handle}
        transform.structured.lower_{name} %op : ({handle}) -> ({handles})
        transform.yield
      }} }}"""
    lowered = _run(
        [_tool("mlir-opt"), "--transform-interpreter", "--mlir-print-local-scope"], script
    ).stdout
    return re.search(r"(?s)  func\.func.*?\n  }\n", lowered)[0]


def run_folder(text, calls):
    """For ops that no back end compiles: MLIR's own arithmetic, by folding them on constants."""
    from iree.compiler.passmanager import PassManager

    results = []
    for name, arguments in calls:
        module = parse(text, "<test>")
        converter = Converter(module.context, records())
        block = ir.SymbolTable(module.operation)[name].regions[0].blocks[0]
        with module.context, ir.Location.unknown() as nowhere:
            for value, array in zip(block.arguments, arguments):
                try:
                    node = make(
                        arith.constant, value=Literal.of(converter.types.read(value.type), array)
                    )
                except Unfit as error:
                    raise Refused(str(error)) from None
                at_start = ir.InsertionPoint.at_block_begin(block).insert
                value.replace_all_uses_with(converter.create(node, {}, at_start, nowhere))
            PassManager.parse("builtin.module(canonicalize)").run(module.operation)
            *ops, end = ir.SymbolTable(module.operation)[name].regions[0].blocks[0].operations
            if any(len(op.operands) for op in ops):
                raise Refused("MLIR does not fold it")
            literals = [converter.read(v.owner.operation, ()).literal for v in end.operands]
            results.append([np.array(literal.array) for literal in literals])
    return results


def run_iree(text, calls, flags=()):
    """Arguments and results are tensors, in their own dtypes. Calls share the program's state."""
    runtime = pytest.importorskip("iree.runtime", reason="needs iree-base-runtime")
    from iree.compiler import tools

    flags = [
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=generic",
        "--iree-input-demote-f64-to-f32=false",
        *flags,
    ]
    try:
        compiled = tools.compile_str(text, extra_args=flags)
    except tools.CompilerToolError as error:
        raise Refused(str(error)[:1000]) from None
    module = runtime.load_vm_flatbuffer(compiled, driver="local-sync")
    results = []
    for name, arguments in calls:
        given = module[name](*arguments)
        given = given if isinstance(given, (tuple, list)) else [given]
        results.append([result.to_host().copy() for result in given])
    return results


def run_mlir(text, calls):
    """Arguments may be scalars, vectors or tensors. Integers come back as `Value` holds them."""
    (results,) = run_mlir_batch([(text, calls)])
    if isinstance(results, Refused):
        raise results
    return results


def run_mlir_batch(programs):
    """For many (text, calls) in two processes: each one's results, or its `Refused`."""
    drivers = [_Driver(text, calls) for text, calls in programs]
    lowered = _isolating(_lower, drivers)
    runnable = [i for i, text in enumerate(lowered) if not isinstance(text, Refused)]
    for i, printed in zip(runnable, _isolating(_execute, [lowered[i] for i in runnable])):
        lowered[i] = printed if isinstance(printed, Refused) else drivers[i].read(printed)
    return lowered


def _isolating(work, items):
    """`work(items)`, halving the batch until a crash is down to the item that causes it."""
    try:
        return work(items) if items else []
    except Refused as error:
        if len(items) == 1:
            return [error]
    half = len(items) // 2
    return _isolating(work, items[:half]) + _isolating(work, items[half:])


def _lower(drivers):
    marker = "// -----\n"
    command = [_tool("mlir-opt"), f"--pass-pipeline=builtin.module({_TO_LLVM})"]
    command += ["--split-input-file", "--mlir-disable-threading"]
    if not any("{-#" in driver.text for driver in drivers):  # the flag would drop the resources
        command.append("--mlir-print-local-scope")
    done = _run(command, marker.join(driver.text for driver in drivers), may_fail=True)
    parts = done.stdout.split(marker)
    if len(parts) != len(drivers):
        raise Refused("mlir-opt lost a part")
    errors = iter(dict(re.findall(r"split at <stdin>:(\d+) .*? error: (.*)", done.stderr)).values())
    results = []
    for part in parts:
        left = re.search(r'(?m)^ +(?:%\S+(?:, %\S+)* = )?"?(?!llvm\.)([a-z]+\.\w+)', part)
        if not part.strip():
            results.append(Refused(next(errors, "mlir-opt failed")[:300]))
        else:
            results.append(Refused(f"LLVM 22 does not lower {left[1]}") if left else part)
    return results


def _execute(modules):
    """Join lowered modules, renaming what each defines, and run their drivers in turn."""
    libraries = sorted((MLIR_BIN.resolve().parent / "lib").glob("libmlir_c_runner_utils.so*"))
    if not libraries:
        pytest.skip(f"needs libmlir_c_runner_utils.so beside {MLIR_BIN}")
    declarations, definitions, resources = {}, [], []
    for i, module in enumerate(modules):
        module, marker, blobs = module.partition("{-#")
        resources.append(marker + blobs)
        own = set(re.findall(r"(?m)^  llvm\.(?:func.*?@(\w+).*\{$|mlir\.global.*?@(\w+))", module))
        for name in filter(None, (name for pair in own for name in pair)):
            module = re.sub(rf"@{name}(?![\w.])", f"@{name}.{i}", module)
        for line in module.strip().splitlines()[1:-1]:
            if declared := re.match(r"  llvm\.func .*?@(\w+).*[^{]$", line):
                declarations[declared[1]] = line
            else:
                definitions.append(line)
    declarations["printComma"] = "llvm.func @printComma()"
    main = [
        f"llvm.call @driver.{i}() : () -> ()\nllvm.call @printComma() : () -> ()"
        for i in range(len(modules))
    ]
    text = "\n".join(
        [
            *declarations.values(),
            *definitions,
            "llvm.func @all() {",
            *main,
            "llvm.return }",
            *resources,
        ]
    )
    command = [_tool("mlir-runner"), "-e=all", "--entry-point-result=void"]
    printed = _run([*command, f"--shared-libs={libraries[0]}"], text).stdout
    return [[int(word) for word in part.split()] for part in printed.split(",")[:-1]]


def _signless(type_):
    is_signed = type_.is_int and not type_.is_signless
    return type_.with_element(scalar(f"i{type_.width}")) if is_signed else type_


class _Driver:
    """A program with one more function, which makes the calls and prints shapes and bits."""

    def __init__(self, text, calls):
        module = parse(text, "<test>")
        types, symbols = Types(module.context), ir.SymbolTable(module.operation)
        self.lines, self.results = [], []
        for name, arguments in calls:
            signature = symbols[name].attributes["function_type"].value
            given = map(self.constant, arguments, map(types.read, signature.inputs))
            operands, call = ", ".join(given), f"%call{len(self.results)}"
            self.results.append([types.read(type_) for type_ in signature.results])
            self.lines.append(
                f"{call}:{len(signature.results)} = func.call @{name}({operands}) : {signature}"
            )
            for i, type_ in enumerate(self.results[-1]):
                self.print(f"{call}#{i}", type_)
        ops = [
            op.operation.get_asm(print_generic_op_form=True, use_local_scope=True)
            for op in module.body.operations
        ]
        resources = re.search(r"(?s)\n\{-#.*", text)
        driver = ["func.func @driver() {", *self.lines, "return", "}"]
        text = "\n".join([*ops, *driver, resources[0] if resources else ""])
        self.text = re.sub(r"#index\.cmp_predicate<(\w+)>", r"#index<cmp_predicate \1>", text)

    def emit(self, op):
        self.lines.append(f"%v{len(self.lines)} = {op}")
        return f"%v{len(self.lines) - 1}"

    def with_sign(self, name, type_, target):
        """Only a scalar can change its signedness in a way that the lowering resolves."""
        if not type_.is_tensor:
            return self.emit(f"builtin.unrealized_conversion_cast {name} : {type_} to {target}")
        empty = self.emit(f"tensor.empty() : {target}")
        return self.emit(
            f"linalg.map ins({name} : {type_}) outs({empty} : {target}) "
            f"(%lane: {type_.element}, %unused: {target.element}) {{ %cast = "
            f"builtin.unrealized_conversion_cast %lane : {type_.element} to {target.element} "
            f"linalg.yield %cast : {target.element} }}"
        )

    def constant(self, array, type_):
        static = type_.with_shape(np.shape(array)) if type_.is_tensor else type_
        if static is not type_:
            return self.emit(f"tensor.cast {self.constant(array, static)} : {static} to {type_}")
        if type_ is not _signless(type_):
            return self.with_sign(self.constant(array, _signless(type_)), _signless(type_), type_)
        if type_.is_int:
            spelled = unsigned(wrap(np.asarray(array), type_.width), type_.width).astype(object)
            if type_.is_index:
                spelled = wrap(np.asarray(array), 64)
        else:
            bits = np.asarray(array, dtype_of(type_)).view(f"u{type_.width // 8}")
            spelled = np.char.mod("0x%X", bits.astype(object))
        text = str(np.asarray(spelled).tolist()).replace("'", "") if np.size(array) else ""
        return self.emit(
            f"arith.constant {f'dense<{text}>' if type_.is_shaped else text} : {type_}"
        )

    def print(self, name, type_):
        element = type_.element
        if type_.is_vector:
            for position in np.ndindex(type_.dims):
                lane = self.emit(f"vector.extract {name}{list(position)} : {element} from {type_}")
                self.print(lane, element)
        elif type_.is_tensor:
            axes = [self.emit(f"arith.constant {n} : index") for n in range(max(type_.rank, 2))]
            sizes = [self.emit(f"tensor.dim {name}, {a} : {type_}") for a in axes[: type_.rank]]
            self.lines += [f"vector.print {size} : index" for size in sizes]
            self.lines += [f"scf.for {n}_i = {axes[0]} to {n} step {axes[1]} {{" for n in sizes]
            position = ", ".join(f"{size}_i" for size in sizes)
            self.print(self.emit(f"tensor.extract {name}[{position}] : {type_}"), element)
            self.lines.append("}" * len(sizes))
        else:
            self.print_bits(name, type_)

    def print_bits(self, name, type_):
        width = type_.width
        if type_ is not _signless(type_):
            name = self.with_sign(name, type_, _signless(type_))
        if type_.is_index:
            name = self.emit(f"arith.index_cast {name} : index to i64")
        elif type_.is_float:
            name = self.emit(f"arith.bitcast {name} : {type_} to i{width}")
        for low in range(0, width, 64):
            word = name
            if width > 64:
                shift = self.emit(f"arith.constant {low} : i{width}")
                word = self.emit(f"arith.shrui {name}, {shift} : i{width}")
            if width != 64:
                cast = "trunci" if width > 64 else "extui"
                word = self.emit(f"arith.{cast} {word} : i{width} to i64")
            self.lines.append(f"vector.print {word} : i64")

    def read(self, printed):
        words = iter(printed)

        def array(type_):
            shape = [next(words) for _ in type_.dims] if type_.is_tensor else type_.dims
            numbers = [
                sum(next(words) % 2**64 << low for low in range(0, type_.width, 64))
                for _ in range(int(np.prod(shape)))
            ]
            if type_.is_int:
                return wrap(numbers, type_.width).reshape(shape)
            return np.array(numbers, f"u{type_.width // 8}").view(dtype_of(type_)).reshape(shape)

        return [[array(type_) for type_ in types] for types in self.results]
