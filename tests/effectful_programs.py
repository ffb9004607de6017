"""Seeded programs of loops, branches and memory that are defined on every input.

`@f` takes three indices and gives a few, into which all that it has stored is hashed.
"""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from math import prod
from random import Random

from eqopt.dialects.memref import MemRef

WHOLE = MemRef((), (), 0, "index").packed((4, 4))
V, M = "vector<2xindex>", "vector<2xi1>"
HEADER = """memref.global "private" constant @table : memref<4xindex> = dense<[3, 1, 4, 1]> {alignment = 8}
func.func private @bump(%m: memref<4x4xindex>, %x: index) -> index {
  %old = affine.load %m[1, 1] : memref<4x4xindex>
  affine.store %x, %m[1, 1] : memref<4x4xindex>
  return %old : index
}"""


@dataclass(frozen=True)
class View:
    name: str
    told: MemRef  # its type
    true: MemRef  # what it is at run time


@dataclass
class Scope:
    numbers: list = field(default_factory=list)
    smalls: list = field(default_factory=list)  # from 0 to 3
    dims: list = field(default_factory=list)  # small, and valid for affine ops
    flags: list = field(default_factory=list)
    views: list = field(default_factory=list)


def effectful_program(seed):
    return Writer(Random(seed)).program()


def listed(items):
    return ", ".join(map(str, items))


class Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.serials, self.depth = rng, [], count(), 0
        self.scope = Scope(["%a", "%b", "%c"])
        steps = [getattr(self, name) for name in dir(self) if name.startswith("write_")]
        self.steps = rng.sample(steps, rng.randint(3, 9))

    def program(self):
        self.symbols = [
            self.op(f"arith.remui {x}, {self.constant(4)} : index") for x in ("%a", "%b")
        ]
        self.scope.smalls += self.symbols
        self.scope.dims += self.symbols
        self.roots = []
        for kind in ("alloca", "alloc"):
            root = self.op(f"memref.{kind}() {self.some('alignment = 64')} : {WHOLE.type}")
            self.roots.append(root)
            self.scope.views.append(View(root, WHOLE, WHOLE))
            self.say(f"""affine.for %i = 0 to 4 {{ affine.for %j = 0 to 4 {{
              %k = affine.apply affine_map<(i, j) -> (i * 4 + j + {len(self.roots)})>(%i, %j)
              affine.store %k, {root}[%i, %j] : {WHOLE.type} }} }}""")
        self.body(self.rng.randint(3, 7))
        results = [self.number() for _ in range(3)]
        for root in self.roots:
            results.append(self.op(f"""affine.for %i = 0 to 16 iter_args(%h = %c) -> index {{
              %x = affine.load {root}[%i floordiv 4, %i mod 4] : {WHOLE.type}
              %y = affine.apply affine_map<() -> (31)>()
              %z = arith.muli %h, %y : index
              %next = arith.addi %x, %z : index
              affine.yield %next : index }}"""))  # fmt: skip
        self.say(f"memref.dealloc {self.roots[1]} : {WHOLE.type}")
        types = listed(["index"] * len(results))
        body = "\n".join([*self.lines, f"return {listed(results)} : {types}"])
        return (
            f"{HEADER}\nfunc.func @f(%a: index, %b: index, %c: index) -> ({types}) {{\n{body}\n}}\n"
        )

    # Values

    def say(self, line):
        self.lines.append(line)

    def name(self):
        return f"%v{next(self.serials)}"

    def op(self, text):
        self.say(f"{(name := self.name())} = {text}")
        return name

    def ops(self, results, text):
        names = [self.name() for _ in range(results)]
        self.say(f"{listed(names)} = {text}" if names else text)
        return names

    def maybe(self, text, chance=0.4):
        return text if self.rng.random() < chance else ""

    def some(self, *attributes):
        return f"{{{listed(filter(self.maybe, attributes))}}}"

    def recent(self, pool):
        return self.rng.choice(pool[-3:] if self.rng.random() < 0.6 else pool)

    def constant(self, number, type_="index"):
        return self.op(f"arith.constant {number} : {type_}")

    def number(self):
        if self.maybe(True, 0.1):
            return self.constant(self.rng.randint(-1, 3))
        return self.recent(self.scope.numbers)

    def small(self):
        if self.maybe(True, 0.6):
            return self.constant(self.rng.randint(0, 3))
        return self.recent(self.scope.smalls)

    def below(self, size):
        if self.maybe(True):
            return self.constant(self.rng.randrange(size))
        return self.op(f"arith.remui {self.number()}, {self.constant(size)} : index")

    def flag(self):
        choice = self.rng.random()
        if choice < 0.1:
            return self.constant(self.rng.randint(0, 1), "i1")
        if choice < 0.6 and self.scope.flags:
            flag = self.recent(self.scope.flags)
            return (
                flag
                if choice < 0.45
                else self.op(f"arith.xori {flag}, {self.constant(1, 'i1')} : i1")
            )
        predicate = self.rng.choice(("slt", "sge", "ult", "eq", "ne"))
        pick = self.rng.choice((self.small, self.number))
        self.scope.flags.append(
            self.op(f"arith.cmpi {predicate}, {pick()}, {self.small()} : index")
        )
        return self.scope.flags[-1]

    def expression(self, depth=2):
        """Of `i`, `j` and `n`, which are small."""
        rng = self.rng
        if not depth:
            return rng.choice(("i", "j", "i", "n", str(rng.randint(-3, 5))))
        left = self.expression(depth - 1)
        if (operator := rng.choice(("+", "+", "-", "*", "floordiv", "ceildiv", "mod"))) in "+-":
            return f"({left} {operator} {self.expression(depth - 1)})"
        return f"({left} {operator} {rng.choice((2, 2, 3, 4, 8, '(n + 1)'))})"

    def applied(self, results, kind="map"):
        i, j = self.recent(self.scope.dims), self.recent(self.scope.dims)
        arrow = "->" if kind == "map" else ":"
        return f"affine_{kind}<(i, j)[n] {arrow} ({listed(results)})>({i}, {j})[{self.rng.choice(self.symbols)}]"

    def dim(self, size=4):
        return self.op(f"affine.apply {self.applied([f'{self.expression()} mod {size}'])}")

    # Regions

    @contextmanager
    def inside(self, numbers=(), smalls=(), dims=(), flags=()):
        outer = self.scope
        self.scope = Scope(*map(list, vars(outer).values()))
        self.scope.numbers += [*smalls, *dims, *numbers]
        self.scope.smalls += [*smalls, *dims]
        self.scope.dims += dims
        self.scope.flags += flags
        self.depth += 1
        yield
        self.scope, self.depth = outer, self.depth - 1

    def body(self, steps=None):
        for _ in range(self.rng.choice((0, 1, 1, 2, 3)) if steps is None else steps):
            basic = (self.write_arithmetic, self.write_access)
            self.rng.choice(basic if self.depth > 2 or self.maybe(True, 0.3) else self.steps)()

    def block(self, end, results, **arguments):
        with self.inside(**arguments):
            self.body()
            values = [self.number() for _ in range(results)]
            self.say(f"{end} {listed(values)} : {listed(['index'] * results)}" if results else end)

    def opened(self, template, results=None):
        """Start an op with regions, whose `TYPES` are those of its results."""
        results = self.rng.choice((0, 1, 1, 2, 3)) if results is None else results
        types = f"-> ({listed(['index'] * results)})" if results else ""
        return self.ops(results, template.replace("TYPES", types))

    def close(self, results, text="}"):
        self.say(text)
        self.scope.numbers += results

    def carried(self):
        names = [self.name() for _ in range(self.rng.choice((0, 1, 2, 3)))]
        return names, listed([f"{name} = {self.number()}" for name in names])

    def write_if(self):
        if self.maybe(True, 0.3):
            sides = [
                f"{self.expression(1)} {self.rng.choice(('>=', '>=', '=='))} 0" for _ in range(2)
            ]
            dialect, condition = "affine", self.applied(sides[: self.rng.randint(1, 2)], "set")
        else:
            dialect, condition = "scf", self.flag()
        results = self.opened(f"{dialect}.if {condition} TYPES {{")
        self.block(f"{dialect}.yield", len(results))
        if results or self.maybe(True):
            self.say("} else {")
            self.block(f"{dialect}.yield", len(results))
        self.close(results)
        if self.maybe(True, 0.3):
            self.write_if()

    def write_switch(self):
        results = self.rng.randint(0, 2)
        types = f"-> {listed(['index'] * results)}" if results else ""
        names = self.ops(results, f"scf.index_switch {self.small()} {types}")
        for label in [*(f"case {n}" for n in self.rng.sample(range(-1, 4), 2)), "default"]:
            self.say(f"{label} {{")
            self.block("scf.yield", results)
            self.say("}")
        self.close(names, "")

    def bounds(self, type_, width):
        """A few trips, now and then across the place where signed and unsigned numbers part."""
        middle = self.rng.choice((0, 0, 0, 2 ** (width - 1), 2 ** (width - 1) - 8))
        step = self.constant(self.rng.choice((1, 1, 2, 3)), type_)
        if not middle and type_ == "index":
            return self.small(), self.small(), step, self.maybe("unsigned")
        start, stop = (
            middle - self.rng.randint(0, 2) * bool(middle),
            middle + self.rng.randint(0, 3),
        )
        crosses = start < 2 ** (width - 1) <= stop + 3
        signed = [(n + 2 ** (width - 1)) % 2**width - 2 ** (width - 1) for n in (start, stop)]
        unsigned = (
            "unsigned" if crosses and stop < 2 ** (width - 1) else self.maybe("unsigned", 0.6)
        )
        return *(self.constant(n, type_) for n in signed), step, unsigned

    def write_for(self):
        type_, width = self.rng.choice((("index", 64), ("index", 64), ("i8", 8)))
        start, stop, step, unsigned = self.bounds(type_, width)
        (names, inits), i = self.carried(), self.name()
        head = f"scf.for {unsigned} {i} = {start} to {stop} step {step}"
        results = self.opened(
            f"{head} {f'iter_args({inits})' * bool(names)} TYPES : {type_} {{", len(names)
        )
        counter = i if type_ == "index" else self.op(f"arith.index_cast {i} : {type_} to index")
        predicate = self.rng.choice(("slt", "ult", "sge", "uge", "sgt", "eq"))
        test = self.op(f"arith.cmpi {predicate}, {i}, {self.rng.choice((start, stop))} : {type_}")
        self.block("scf.yield", len(names), numbers=[counter, *names], flags=[test])
        self.close(results)

    def write_affine_for(self):
        (names, inits), i = self.carried(), self.name()
        start = self.rng.choice((0, 0, 1, f"max {self.applied([0, self.expression(1)])}"))
        stop = self.rng.choice((1, 2, 4, f"min {self.applied([4, self.expression(1)])}"))
        head = f"affine.for {i} = {start} to {stop} step {self.rng.choice((1, 1, 2))}"
        results = self.opened(f"{head} {f'iter_args({inits})' * bool(names)} TYPES {{", len(names))
        self.block("affine.yield", len(names), numbers=names, dims=[i])
        self.close(results)

    def write_parallel(self):
        axes = [self.bounds("index", 64) for _ in range(self.rng.randint(1, 2))]
        axes = [axis for axis in axes if axis[3] == axes[0][3]]
        counters, (starts, stops, steps, _) = [self.name() for _ in axes], map(listed, zip(*axes))
        head = f"scf.parallel {axes[0][3]} ({listed(counters)}) = ({starts}) to ({stops}) step ({steps})"
        init = self.maybe(f"init ({self.number()}) -> index")
        results = self.ops(bool(init), f"{head} {init} {{")
        with self.inside(counters):
            self.body()
            if init:
                x, y, z = (self.name() for _ in range(3))
                self.say(f"""scf.reduce({self.number()} : index) {{ ^bb0({x}: index, {y}: index):
                  {z} = arith.addi {x}, {y} : index\n scf.reduce.return {z} : index }}""")
        self.close(results)

    def write_affine_parallel(self):
        i, stop = self.name(), self.rng.choice((1, 3, self.dim()))
        self.say(
            f"affine.parallel ({i}) = (0) to (min({stop}, 4)) step ({self.rng.randint(1, 2)}) {{"
        )
        self.block("affine.yield", 0, dims=[i])
        self.close([])

    def write_forall(self):
        i, j, shared, loose = self.name(), self.name(), self.name(), self.maybe("?") or "4"
        init = self.op(
            f"tensor.from_elements {listed([self.number() for _ in range(4)])} : tensor<4xindex>"
        )
        type_, stop = f"tensor<{loose}xindex>", self.rng.choice((0, 1, 3, self.small()))
        init = self.op(f"tensor.cast {init} : tensor<4xindex> to {type_}")
        result = self.op(
            f"scf.forall ({i}, {j}) in ({stop}, 1) shared_outs({shared} = {init}) -> {type_} {{"
        )
        with self.inside(smalls=[j, i]):
            self.body()
            part = self.op(f"tensor.from_elements {self.number()} : tensor<1xindex>")
            insertion = f"tensor.parallel_insert_slice {part} into {shared}[{i}] [1] [1] : tensor<1xindex> into {type_}"
            self.say(f"scf.forall.in_parallel {{ {self.maybe(insertion, 0.8)} }}")
        self.say(f"}} {self.some('mapping = []')}")
        self.scope.numbers.append(self.op(f"tensor.extract {result}[{self.small()}] : {type_}"))

    def write_while(self):
        (names, inits), i, limit = self.carried(), self.name(), self.small()
        passed = self.rng.randint(1, 3)
        before, after = (listed(["index"] * n) for n in (1 + len(names), 1 + passed))
        inits = listed([f"{i} = {self.constant(0)}", *[inits] * bool(names)])
        results = self.ops(1 + passed, f"scf.while ({inits}) : ({before}) -> ({after}) {{")
        with self.inside(names, [i]):
            self.scope.flags.append(more := self.op(f"arith.cmpi slt, {i}, {limit} : index"))
            self.body()
            self.say(
                f"scf.condition({more}) {listed([i, *(self.number() for _ in range(passed))])} : {after}"
            )
        i, *given = (self.name() for _ in results)
        self.say(f"}} do {{ ^bb0({listed([f'{name}: index' for name in (i, *given)])}):")
        with self.inside(given, [i]):
            self.scope.flags.append(
                self.op(
                    f"arith.cmpi {self.rng.choice(('slt', 'sge', 'sle'))}, {i}, {limit} : index"
                )
            )
            self.body()
            step = self.op(f"arith.addi {i}, {self.constant(1)} overflow<nsw, nuw> : index")
            self.say(f"scf.yield {listed([step, *(self.number() for _ in names)])} : {before}")
        self.close(results)

    def write_blocks(self):
        result = self.op(f"scf.execute_region -> index {self.maybe('no_inline', 0.3)} {{")
        labels = [f"^b{next(self.serials)}" for _ in range(self.rng.randint(0, 3))]
        with self.inside():
            self.body()
            self.jump(labels)
            for place, label in enumerate(labels, 1):
                self.say(f"{label}({(argument := self.name())}: index):")
                with self.inside([argument]):
                    self.body(self.rng.randint(0, 1))
                    self.jump(labels[place:])
        self.close([result])

    def jump(self, labels):
        def way():
            return f"{self.rng.choice(labels)}({self.number()} : index)"

        kind = self.rng.randrange(3)
        if not labels:
            self.say(f"scf.yield {self.number()} : index")
        elif kind == 0:
            self.say(f"cf.br {way()}")
        elif kind == 1:
            self.say(f"cf.cond_br {self.flag()} {self.maybe('weights([3, 1])')}, {way()}, {way()}")
        else:
            selector = self.op(f"arith.index_cast {self.small()} : index to i32")
            self.say(f"cf.switch {selector} : i32, [default: {way()}, 1: {way()}, 2: {way()}]")

    # Ops without regions

    def write_arithmetic(self):
        rng, x = self.rng, self.number()
        if (
            name := rng.choice(("addi", "addi", "subi", "muli", "xori", "divui", "select"))
        ) == "select":
            text = f"arith.select {self.flag()}, {x}, {self.number()}"
        elif name == "divui":
            text = f"arith.divui {x}, {self.op(f'arith.ori {self.number()}, {self.constant(1)} : index')}"
        elif name in ("addi", "muli") and self.maybe(True, 0.3):
            text = f"arith.{name} {self.small()}, {self.small()} overflow<{rng.choice(('nsw', 'nuw'))}>"
        else:
            text = f"arith.{name} {x}, {self.number()}"
        self.scope.numbers.append(self.op(f"{text} : index"))

    def write_promises(self):
        """Flags that would give poison, on operands that keep them."""

        def overflow():
            return self.maybe(f"overflow<{self.rng.choice(('nsw', 'nuw', 'nsw, nuw'))}>", 0.6)

        x, y = (
            self.op(f"arith.index_castui {self.small()} {self.maybe('nneg')} : index to i16")
            for _ in "xy"
        )
        two, eight = self.constant(2, "i16"), self.constant(8, "i16")
        x = self.op(f"arith.shli {x}, {two} {overflow()} : i16")
        x = self.op(
            f"arith.subi {self.op(f'arith.addi {x}, {eight} {overflow()} : i16')}, {self.constant(4, 'i16')} {overflow()} : i16"
        )
        name = self.rng.choice(("divsi", "divui", "shrsi", "shrui"))
        x = self.op(f"arith.{name} {x}, {two} {self.maybe('exact', 0.6)} : i16")
        x = self.op(
            f"arith.trunci {self.op(f'arith.muli {x}, {y} {overflow()} : i16')} {overflow()} : i16 to i8"
        )
        x = self.op(f"arith.extui {x} {self.maybe('nneg')} : i8 to i32")
        self.scope.numbers.append(self.op(f"arith.index_cast {x} : i32 to index"))

    def write_floats(self):
        """Small whole numbers and halves, which no licence and no rounding mode can change."""
        rng = self.rng

        def licence():
            flags = rng.sample(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"), 3)
            return self.maybe(f"fastmath<{rng.choice((listed(flags), 'fast'))}>", 0.6)

        wholes = [self.op(f"arith.index_cast {self.small()} : index to i32") for _ in "xy"]
        pool = [self.op(f"arith.uitofp {x} {self.maybe('nneg')} : i32 to f32") for x in wholes]
        pool += [self.constant(x, "f32") for x in ("0.0", "1.0", "2.0")]
        x = pool[0]
        for name in rng.choices(("addf", "subf", "mulf", "maximumf", "minnumf", "divf"), k=3):
            other = pool[-1] if name == "divf" else rng.choice(pool)
            x = self.op(f"arith.{name} {x}, {other} {licence()} : f32")
        x = self.op(
            f"arith.extf {self.op(f'arith.negf {x} {licence()} : f32')} {licence()} : f32 to f64"
        )
        mode = self.maybe(rng.choice(("downward", "upward", "toward_zero", "to_nearest_even")))
        x = self.op(f"arith.truncf {x} {mode} {licence()} : f64 to f32")
        predicate = rng.choice(("olt", "uge", "oeq", "une", "ord"))
        self.scope.flags.append(
            self.op(f"arith.cmpf {predicate}, {x}, {pool[1]} {licence()} : f32")
        )
        x = self.op(f"arith.fptosi {self.op(f'math.floor {x} {licence()} : f32')} : f32 to i32")
        self.scope.numbers.append(self.op(f"arith.index_cast {x} : i32 to index"))

    def write_bytes(self):
        """Memory of its own, which is resized, viewed and reshaped."""
        zero, four, x = self.constant(0), self.constant(4), self.number()
        first = self.op(f"memref.alloc({self.constant(8)}) : memref<?xi8>")
        bytes_ = self.op(
            f"memref.realloc {first} {self.some('alignment = 8')} : memref<?xi8> to memref<40xi8>"
        )
        row = self.op(
            f"memref.view {bytes_}[{self.constant(self.rng.choice((0, 8)))}][{four}] : memref<40xi8> to memref<?xi8>"
        )
        wide = self.op(f"arith.index_cast {x} : index to i8")
        self.say(f"memref.store {wide}, {row}[{zero}] : memref<?xi8>")
        if self.maybe(True):
            kind = self.rng.choice(
                ("addi", "andi", "assign", "maxs", "maxu", "mins", "minu", "ori", "xori")
            )
            self.op(
                f"memref.atomic_rmw {kind} {self.constant(-3, 'i8')}, {row}[{zero}] : (i8, memref<?xi8>) -> i8"
            )
        result = self.op("memref.alloca_scope -> i8 {")
        shape = self.op("memref.alloca() : memref<1xindex>")
        self.say(f"memref.store {four}, {shape}[{zero}] : memref<1xindex>")
        again = self.op(
            f"memref.reshape {row}({shape}) : (memref<?xi8>, memref<1xindex>) -> memref<?xi8>"
        )
        held = self.op(f"memref.load {again}[{zero}] : memref<?xi8>")
        size = self.op(f"memref.dim {again}, {zero} : memref<?xi8>")
        size = self.op(f"arith.index_cast {size} : index to i8")
        self.say(f"memref.alloca_scope.return {self.op(f'arith.addi {held}, {size} : i8')} : i8 }}")
        self.say(f"memref.dealloc {bytes_} : memref<40xi8>")
        self.scope.numbers.append(self.op(f"arith.index_cast {result} : i8 to index"))

    def write_generic(self):
        (source, target), x, y = self.rng.sample(self.roots, 2), self.name(), self.name()
        order, number = self.rng.choice(("i, j", "j, i", "i, 0")), self.number()
        hints = "".join(filter(self.maybe, (', doc = "sum"', ', library_call = "none"')))
        self.say(f"""linalg.generic {{iterator_types = ["parallel", "parallel"]{hints},
          indexing_maps = [affine_map<(i, j) -> ({order})>, affine_map<(i, j) -> (i, j)>]}}
          ins({source} : {WHOLE.type}) outs({target} : {WHOLE.type}) {{ ^bb0({x}: index, {y}: index):""")
        total = self.op(f"arith.addi {x}, {self.rng.choice((y, number))} : index")
        self.close([], f"linalg.yield {self.rng.choice((total, x, y))} : index }}")

    def write_generate(self):
        i, number = self.name(), self.number()
        table = self.op(f"tensor.generate {{ ^bb0({i}: index):")
        self.say(
            f"tensor.yield {self.op(f'arith.subi {number}, {i} : index')} : index }} : tensor<4xindex>"
        )
        self.scope.numbers.append(
            self.op(f"tensor.extract {table}[{self.small()}] : tensor<4xindex>")
        )

    def write_guarded_division(self):
        divisor, x = self.small(), self.number()
        is_safe = self.op(f"arith.cmpi ne, {divisor}, {self.constant(0)} : index")
        i, total, zero, one = self.name(), self.name(), self.constant(0), self.constant(1)
        loops = self.maybe(True)
        head = f"scf.for {i} = {zero} to {divisor} step {one} iter_args({total} = {x})"
        result = self.op(f"{head if loops else f'scf.if {is_safe}'} -> index {{")
        self.say(f"scf.yield {self.op(f'arith.divui {x}, {divisor} : index')} : index")
        self.close([result], "}" if loops else f"}} else {{ scf.yield {x} : index }}")

    def write_map(self):
        name = self.rng.choice(("apply", "min", "max"))
        results = [self.expression(self.rng.randint(1, 3)) for _ in range(1 + (name != "apply"))]
        self.scope.numbers.append(self.op(f"affine.{name} {self.applied(results)}"))
        self.scope.dims.append(self.dim())

    def write_digits(self):
        def basis():
            extents = [self.rng.choice((1, 2, 2, 4)) for _ in range(self.rng.randint(1, 2))]
            return extents, [self.constant(n) if self.maybe(True, 0.2) else n for n in extents]

        whole, (extents, spelled) = (
            self.op(f"affine.apply {self.applied([self.expression()])}"),
            basis(),
        )
        for _ in range(self.rng.randint(1, 2)):
            types = listed(["index"] * (len(extents) + 1))
            bound = self.maybe("100000, ")
            digits = self.ops(
                len(extents) + 1,
                f"affine.delinearize_index {whole} into ({bound}{listed(spelled)}) : {types}",
            )
            if self.maybe(True):
                digits[0] = self.small()
            whole = self.op(
                f"affine.linearize_index {self.maybe('disjoint', 0.7)} [{listed(digits)}] by ({listed(spelled)}) : index"
            )
            self.scope.numbers += [*digits, whole]
            if self.maybe(True):
                extents, spelled = basis()

    def write_access(self):
        view, kind = self.recent(self.scope.views), self.rng.randrange(5)
        dialect = self.rng.choice(("memref", "memref", "affine"))
        index = self.below if dialect == "memref" else self.dim
        place = f"{view.name}[{listed(map(index, view.true.sizes))}]"
        hints = ["alignment = 8", *["nontemporal = true"] * (dialect == "memref")]
        if kind < 3:
            self.say(
                f"{dialect}.store {self.number()}, {place} {self.some(*hints)} : {view.told.type}"
            )
        if kind > 1:
            self.scope.numbers.append(
                self.op(f"{dialect}.load {place} {self.some(*hints)} : {view.told.type}")
            )
        if self.maybe(True, 0.05):
            self.say(f"{dialect}.prefetch {place}, read, locality<2>, data : {view.told.type}")

    def write_call(self):
        root, type_ = self.rng.choice(self.roots), WHOLE.type
        hints = self.some("no_inline", "arg_attrs = [{}, {}]", "res_attrs = [{}]")
        self.say(f'cf.assert {self.constant(1, "i1")}, "holds"')
        self.scope.numbers.append(
            self.op(f"func.call @bump({root}, {self.number()}) {hints} : ({type_}, index) -> index")
        )

    def write_table(self):
        table = self.op("memref.get_global @table : memref<4xindex>")
        self.scope.numbers.append(
            self.op(
                f"memref.load {table}[{self.small()}] {self.some('invariant = true')} : memref<4xindex>"
            )
        )

    def write_scratch(self):
        source = self.recent(self.scope.views)
        told = source.true.packed([None if self.maybe(True) else n for n in source.true.sizes])
        sizes = [self.constant(n) for n, size in zip(source.true.sizes, told.sizes) if size is None]
        name = self.op(f"memref.alloca({listed(sizes)}) : {told.type}")
        self.say(f"memref.copy {source.name}, {name} : {source.told.type} to {told.type}")
        self.scope.views.append(View(name, told, told.packed(source.true.sizes)))

    def write_size(self):
        view = self.recent(self.scope.views)
        axis, rank = self.below(len(view.true.sizes)), len(view.true.sizes)
        types = listed(["memref<index>", *["index"] * (1 + 2 * rank)])
        _, offset, *rest = self.ops(
            2 + 2 * rank,
            f"memref.extract_strided_metadata {view.name} : {view.told.type} -> {types}",
        )
        strides = [stride for stride, size in zip(rest[rank:], view.true.sizes) if size > 1]
        self.scope.numbers += [
            offset,
            *strides,
            self.op(f"memref.dim {view.name}, {axis} : {view.told.type}"),
        ]

    def mixed(self, numbers):
        """Each number as written, and as a type knows it."""
        told = tuple(None if self.maybe(True, 0.3) else n for n in numbers)
        return (
            f"[{listed([self.constant(n) if t is None else n for n, t in zip(numbers, told)])}]",
            told,
        )

    def write_view(self):
        rng, view = self.rng, self.recent(self.scope.views)
        (name, told, true), rank, joint = vars(view).values(), len(view.true.sizes), "to"
        kind = rng.choice(
            ("cast", "cast", "subview", "subview", "transpose", "regroup", "regroup", "other")
        )
        if kind == "cast":
            offset, *rest = (None if self.maybe(True) else n for n in true.numbers)
            told = true.strided(rest[:rank], rest[rank:], offset)
            told = true.packed(rest[:rank]) if true.is_packed and self.maybe(True, 0.7) else told
            text = f"cast {name}"
        elif kind == "subview":
            steps = [rng.choice((1, 1, 2)) for _ in true.sizes]
            offsets = [rng.choice((0, rng.randrange(size))) for size in true.sizes]
            most = [
                -((offset - size) // step) for offset, size, step in zip(offsets, true.sizes, steps)
            ]
            parts = [offsets, [rng.choice((n, rng.randint(1, n))) for n in most], steps]
            texts, knowns = zip(*map(self.mixed, parts))
            kept = [
                axis
                for axis in range(rank)
                if axis or knowns[1].count(1) != 1 or rank < 2 or knowns[1][0] != 1
            ]
            told, true = told.sliced(*knowns).axes(kept), true.sliced(*parts).axes(kept)
            text = f"subview {name}{' '.join(texts)}"
        elif kind == "transpose":
            axes = rng.sample(range(rank), rank)
            told, true = told.axes(axes), true.axes(axes)
            text = f"transpose {name} ({listed(f'd{i}' for i in range(rank))}) -> ({listed(f'd{i}' for i in axes)})"
        elif kind == "regroup" and told.is_packed and rank > 1:
            groups, joint = [[0, 1], *([axis] for axis in range(2, rank))], "into"
            told, true, text = (
                told.collapsed(groups),
                true.collapsed(groups),
                f"collapse_shape {name} {groups}",
            )
        elif kind == "regroup" and told.is_packed:
            sizes = [
                rng.choice([n for n in (1, 2, 4) if true.sizes[0] % n == 0]),
                *[1] * rng.randint(0, 1),
            ]
            sizes.append(true.sizes[0] // prod(sizes))
            groups, joint = [list(range(len(sizes)))], "into"
            known = [*sizes[:-1], told.sizes[0] and sizes[-1]]
            told, true = told.packed(known), true.packed(sizes)
            text = f"expand_shape {name} {groups} output_shape [{listed([*sizes[:-1], known[-1] or self.constant(sizes[-1])])}]"
        elif self.maybe(True):
            aligned = self.op(f"memref.assume_alignment {name}, {rng.choice((4, 8))} : {told.type}")
            self.scope.views.append(replace(view, name=aligned))
            return
        else:
            parts = [[true.offset], true.sizes[::-1], true.strides[::-1]]
            texts, (offset, sizes, strides) = zip(*map(self.mixed, parts))
            told, true = true.strided(sizes, strides, *offset), true.axes(range(rank)[::-1])
            text = f"reinterpret_cast {name} to offset: {texts[0]}, sizes: {texts[1]}, strides: {texts[2]}"
        result = self.op(f"memref.{text} : {view.told.type} {joint} {told.type}")
        self.scope.views.append(View(result, told, true))
        self.rng.choice((self.write_view, self.write_access))()

    def write_lanes(self):
        rng, type_, hints = self.rng, WHOLE.type, self.some("alignment = 8")
        place = f"{rng.choice(self.roots)}[{self.small()}, {self.below(3)}]"
        lanes = self.op(f"vector.from_elements {self.number()}, {self.number()} : {V}")
        mask = self.op(
            rng.choice(
                (
                    f"vector.constant_mask [{rng.randint(0, 2)}] : {M}",
                    f"vector.create_mask {self.small()} : {M}",
                )
            )
        )
        offsets = self.op(f"arith.constant dense<{rng.sample((0, 1), 2)}> : {V}")
        streamed, bounds = (
            self.some("alignment = 8", "nontemporal = true"),
            self.some("in_bounds = [true]"),
        )
        row = f"{rng.choice(self.roots)}[{self.dim()}, {self.dim(3)}]"
        writes = (
            f"vector.store {lanes}, {place} {streamed} : {type_}, {V}",
            f"affine.vector_store {lanes}, {row} {hints} : {type_}, {V}",
            *(
                f"vector.{op} {place}, {mask}, {lanes} {hints} : {type_}, {M}, {V}"
                for op in ("maskedstore", "compressstore")
            ),
            f"vector.scatter {place} [{offsets}], {mask}, {lanes} {hints} : {type_}, {V}, {M}, {V}",
            f"vector.transfer_write {lanes}, {place}, {mask} {bounds} : {V}, {type_}",
        )
        reads = (
            f"vector.load {place} {streamed} : {type_}, {V}",
            f"affine.vector_load {row} {hints} : {type_}, {V}",
            *(
                f"vector.{op} {place}, {mask}, {lanes} {hints} : {type_}, {M}, {V} into {V}"
                for op in ("maskedload", "expandload")
            ),
            f"vector.gather {place} [{offsets}], {mask}, {lanes} {hints} : {type_}, {V}, {M}, {V} into {V}",
            f"vector.transfer_read {place}, {self.number()}, {mask} {bounds} : {type_}, {V}",
        )
        for read, write in zip(rng.sample(reads, 3), rng.sample(writes, 3)):
            lane = f"vector.extract {self.op(read)}[{rng.randint(0, 1)}] : index from {V}"
            self.scope.numbers.append(self.op(lane))
            self.say(write)
