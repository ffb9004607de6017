import pytest
from edit_cases import simplify
from support import function, op_names, optimised

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

ARGUMENTS = "%x: i32, %c: i1, %n: index, %m: memref<4xi32>, %t: tensor<2x2xi32>"
PRELUDE = """
%true = arith.constant true
%false = arith.constant false
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c3 = arith.constant 3 : index
"""
STORE = "memref.store %x, %m[%c0] : memref<4xi32>"
STORE_ANYWHERE = STORE.replace("%c0", "%n")
SQUARE = "%s = arith.muli %x, %x : i32"
EXTRACT = "%r = tensor.extract %g[%c0, %c1] : tensor<2x2xi32>"


def load(name):
    return f"{name} = memref.load %m[%c0] : memref<4xi32>"


def choice(condition, yes="%s", no="%x", inside=SQUARE):
    return f"%r = scf.if {condition} -> i32 {{ {inside}\n scf.yield {yes} : i32 }} else {{ scf.yield {no} : i32 }}"


def loop(bounds, body="%s = arith.muli %a, %a : i32", yielded="%s"):
    return f"%r = scf.for %i = {bounds} iter_args(%a = %x) -> (i32) {{ {body}\n scf.yield {yielded} : i32 }}"


def switch(value):
    return f"%r = scf.index_switch {value} -> i32 case 1 {{ {SQUARE}\n scf.yield %s : i32 }} default {{ scf.yield %x : i32 }}"


def generic(name, body="", yielded="%a", source="(i, j)", operand="%t"):
    return f"""{name} = linalg.generic {{iterator_types = ["parallel", "parallel"],
      indexing_maps = [affine_map<(i, j) -> {source}>, affine_map<(i, j) -> (i, j)>]}}
      ins({operand} : tensor<2x2xi32>) outs(%t : tensor<2x2xi32>) {{
      ^bb0(%a: i32, %o: i32): {body}\n linalg.yield {yielded} : i32 }} -> tensor<2x2xi32>"""


def twice(body):
    return f"{generic('%p', body, '%s')}\n{generic('%q', body, '%s')}\n%g = arith.xori %p, %q : tensor<2x2xi32>\n{EXTRACT}"


def narrow_loop(kind, upper, step):
    return f"""%lo = arith.constant 0 : i8\n%hi = arith.constant {upper} : i8\n%by = arith.constant {step} : i8
    %r = scf.for {kind} %i = %lo to %hi step %by iter_args(%a = %x) -> (i32) : i8 {{
      %s = arith.muli %a, %a : i32\n scf.yield %s : i32 }}"""


def two_carried(second):
    return f"""%p:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %b = %x) -> (i32, i32) {{
      %u = arith.muli %a, %a : i32\n %v = arith.addi %b, {second} : i32\n scf.yield %u, %v : i32, i32 }}
    return %p#1 : i32"""


def generated(body=""):
    return f"""%g = tensor.generate {{ ^bb0(%i: index, %j: index): {body}
      %s = arith.index_cast %j : index to i32\n tensor.yield %s : i32 }} : tensor<2x2xi32>"""


def stores_if(condition, place="%c0"):
    return f"scf.if {condition} {{ memref.store %x, %m[{place}] : memref<4xi32> }}"


def named(name, text):
    return text.replace("%r =", f"{name} =", 1)


def through(view, type_):
    return f"{view}\n%r = memref.load %v[%c1] : {type_}"


def size_of(maker, type_, axis="%c0"):
    return f"{maker}\n%d = memref.dim %v, {axis} : {type_}\n%r = arith.index_cast %d : index to i32"


def on_cast(source, target):
    doubled = generic("%g", "%s = arith.muli %a, %a : i32", "%s", operand="%v")
    doubled = doubled.replace("%v : tensor<2x2xi32>", f"%v : {target}")
    return f"%v = tensor.cast {source} to {target}\n{doubled}\n{EXTRACT}"


VAGUE = "%v = memref.cast %m : memref<4xi32> to memref<?xi32>"
SPLIT = (
    "%w = memref.expand_shape %m [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>"
)
SUM = "%r = arith.addi %p, %q : i32"
RETURN = "return %x : i32"
FOLDS = {
    "true if": (choice("%true"), ["arith.muli"]),
    "false if": (choice("%false"), []),
    "false if without else": (f"scf.if %false {{ {STORE} }}\n{RETURN}", []),
    "if of one value": (choice("%c", "%x"), []),
    "matching case": (switch("%c1"), ["arith.muli"]),
    "default case": (switch("%c3"), []),
    "no trips": (loop("%c3 to %c1 step %c1"), []),
    "equal bounds": (loop("%n to %n step %c1"), []),
    "one trip": (loop("%c1 to %c3 step %c3"), ["arith.muli"]),
    "signed bound": (narrow_loop("", -56, 1), []),
    "passed through": (loop("%c0 to %n step %c1", yielded="%a"), []),
    "unused carried value": (two_carried("%x"), ["scf.for", "arith.addi"]),
    "unused loop": (f"{loop('%c0 to %n step %c1')}\n{RETURN}", []),
    "unused load": (f"{load('%p')}\n{RETURN}", []),
    "unused allocation": (f"%p = memref.alloc() : memref<4xi32>\n{RETURN}", []),
    "true assertion": (f'cf.assert %true, "no"\n{RETURN}', []),
    "two loads": (f"{load('%p')}\n{load('%q')}\n{SUM}", ["memref.load", "arith.addi"]),
    "identity": (f"{generic('%g')}\n{EXTRACT}", ["tensor.extract"]),
    "two generics": (
        twice("%s = arith.muli %a, %a : i32"),
        ["linalg.generic", "arith.muli", "arith.xori", "tensor.extract"],
    ),
    "one generated element": (f"{generated()}\n{EXTRACT}", ["arith.index_cast"]),
    "affine loop": (f"affine.for %i = 3 to 3 {{ {STORE} }}\n{RETURN}", []),
    "parallel loop": (f"scf.parallel (%i) = (%c3) to (%c1) step (%c1) {{ {STORE} }}\n{RETURN}", []),
    "forall": (f"scf.forall (%i, %j) in (%n, 0) {{ {STORE} }}\n{RETURN}", []),
    "parallel loop of one trip": (
        f"scf.parallel (%i) = (%c1) to (%c3) step (%c3) {{ {STORE} }}\n{RETURN}",
        ["memref.store"],
    ),
    "while that ends at once": (
        f"""%r = scf.while (%a = %x) : (i32) -> i32 {{ {SQUARE}\n scf.condition(%false) %s : i32 }}
        do {{ ^bb0(%b: i32): {STORE}\n scf.yield %b : i32 }}""",
        ["arith.muli"],
    ),
    "condition within its branch": (
        choice("%c", "%p", inside=named("%p", choice("%c"))),
        ["scf.if", "arith.muli"],
    ),
    "negated condition": (
        f"%not = arith.xori %c, %true : i1\n{choice('%not')}",
        ["scf.if", "arith.muli"],
    ),
    "same condition": (
        f"{stores_if('%c')}\n{stores_if('%c', '%c1')}\n{RETURN}",
        ["scf.if", "memref.store", "memref.store"],
    ),
    "same condition, and a result that the second reads": (
        named("%p", choice("%c")) + choice("%c", no="%p", inside="%s = arith.xori %p, %x : i32"),
        ["scf.if", "arith.muli", "arith.xori"],
    ),
    "constant branch": (f"cf.cond_br %false, ^a, ^b\n^a: {STORE}\n cf.br ^b\n^b: {RETURN}", []),
    "branch to one place": ("cf.cond_br %c, ^a(%x : i32), ^a(%x : i32)\n^a(%r: i32):", []),
    "two ways with other operands": (
        f"{SQUARE}\ncf.cond_br %c, ^a(%x : i32), ^a(%s : i32)\n^a(%r: i32):",
        ["arith.muli", "arith.select"],
    ),
    "constant switch": (
        f"""%k = arith.constant -2 : i32\n{SQUARE}
        cf.switch %k : i32, [default: ^a(%x : i32), 1: ^a(%k : i32), -2: ^a(%s : i32)]\n^a(%r: i32):""",
        ["arith.muli"],
    ),
    "lost loop": (f"cf.cond_br %true, ^b, ^a\n^a: cf.br ^c\n^c: cf.br ^a\n^b: {RETURN}", []),
    "access of a cast": (through(VAGUE, "memref<?xi32>"), ["memref.load"]),
    "whole subview": (
        through(
            "%v = memref.subview %m[0] [4] [1] : memref<4xi32> to memref<4xi32>", "memref<4xi32>"
        ),
        ["memref.load"],
    ),
    "split and merged": (
        through(
            f"{SPLIT}\n%v = memref.collapse_shape %w [[0, 1]] : memref<2x2xi32> into memref<4xi32>",
            "memref<4xi32>",
        ),
        ["memref.load"],
    ),
    "static size": (size_of(VAGUE, "memref<?xi32>"), ["arith.index_cast"]),
    "allocated size": (
        size_of("%v = memref.alloca(%c3, %n) : memref<?x?xi32>", "memref<?x?xi32>", "%c1"),
        ["arith.index_cast"],
    ),
    "size of a subview": (
        size_of(
            f"{SPLIT}\n%v = memref.subview %w[%c0, 0] [1, %c1] [1, 1] : memref<2x2xi32> to memref<?xi32, strided<[1], offset: ?>>",
            "memref<?xi32, strided<[1], offset: ?>>",
        ),
        ["arith.index_cast"],
    ),
    "unread memory": (
        f"%v = memref.alloc() : memref<4xi32>\n{STORE.replace('%m', '%v')}\nmemref.dealloc %v : memref<4xi32>\n{RETURN}",
        [],
    ),
    "cast before a generic": (
        on_cast("%t : tensor<2x2xi32>", "tensor<?x2xi32>"),
        ["linalg.generic", "arith.muli", "tensor.extract"],
    ),
}
KEPT = {
    "store between two ifs": f"{stores_if('%c')}\n{load('%r')}\n{stores_if('%c', '%c1')}",
    "if that reads what follows the first": f"{stores_if('%c')}\n%q = arith.divsi %x, %x : i32\n"
    + choice("%c", inside="%s = arith.muli %q, %q : i32"),
    "endless block": f"cf.cond_br %c, ^a, ^b\n^a: cf.br ^a\n^b: {RETURN}",
    "shifted subview": through(
        "%v = memref.subview %m[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>",
        "memref<3xi32, strided<[1], offset: 1>>",
    ),
    "merged and split at another place": """%w = "some.op"() : () -> memref<?x?xi32>
        %u = memref.collapse_shape %w [[0, 1]] : memref<?x?xi32> into memref<?xi32>
        %v = memref.expand_shape %u [[0, 1]] output_shape [%n, %n] : memref<?xi32> into memref<?x?xi32>
        %r = memref.load %v[%c1, %c0] : memref<?x?xi32>""",
    "memory that is read": through(
        f"%v = memref.alloc() : memref<4xi32>\n{STORE.replace('%m', '%v')}", "memref<4xi32>"
    ),
    "cast that hides a size that does not fit": '%w = "some.op"() : () -> tensor<3x2xi32>\n'
    + on_cast("%w : tensor<3x2xi32>", "tensor<?x2xi32>"),
    "unknown condition": choice("%c"),
    "unknown case": switch("%n"),
    "unknown trips": loop("%c0 to %n step %c1"),
    "three trips": loop("%c0 to %c3 step %c1"),
    "invariant of a loop that may not run": f"{SQUARE}\n{loop('%c0 to %n step %c1', '')}",
    "unsigned bound": narrow_loop("unsigned", -56, 1),
    "carried value that feeds another": two_carried("%a"),
    "loop that stores": f"scf.for %i = %c0 to %n step %c1 {{ {STORE} }}\n{RETURN}",
    "loop that may not end": f"scf.while : () -> () {{ scf.condition(%c) }} do {{ scf.yield }}\n{RETURN}",
    "branch that may not end": f"scf.if %c {{ scf.execute_region {{ cf.br ^a\n ^a: cf.br ^a }} }}\n{RETURN}",
    "false assertion": f'cf.assert %false, "no"\n{RETURN}',
    "store between loads": f"{load('%p')}\n{STORE_ANYWHERE}\n{load('%q')}\n{SUM}",
    "nested store between loads": f"{load('%p')}\nscf.if %c {{ {STORE} }}\n{load('%q')}\n{SUM}",
    "unknown op between loads": f'{load("%p")}\n"some.op"() : () -> ()\n{load("%q")}\n{SUM}',
    "load in a loop that stores": f"{load('%p')}\n"
    + loop("%c0 to %n step %c1", f"{load('%q')}\n{STORE}\n%s = arith.addi %p, %q : i32"),
    "generator that stores": f"{generated(STORE)}\n{EXTRACT}",
    "transposing generic": f"{generic('%g', source='(j, i)')}\n{EXTRACT}",
    "elided weights": twice(
        "%w = arith.constant dense_resource<__elided__> : tensor<4xi32>\n"
        "%s = tensor.extract %w[%c0] : tensor<4xi32>"
    ),
    "generics in sibling branches": "%g = scf.if %c -> tensor<2x2xi32> {"
    + "} else {".join(2 * [f"{generic('%p', source='(j, i)')}\nscf.yield %p : tensor<2x2xi32>"])
    + f"}}\n{EXTRACT}",
}


def module_of(body):
    return parse(function(ARGUMENTS, PRELUDE + body, "i32"), "<test>", allow_unregistered=True)


@pytest.mark.parametrize("name", FOLDS)
def test_folds(name):
    body, left = FOLDS[name]
    module = module_of(body)
    assert simplify(module)
    assert op_names(str(module)) == left
    assert not simplify(module)
    assert check_modules(module_of(body), module, runs=12).status == "refines"


@pytest.mark.parametrize("name", KEPT)
def test_keeps(name):
    module = module_of(KEPT[name])
    before = str(module)
    assert not simplify(module)
    assert str(module) == before


def test_a_store_of_an_inlined_branch_keeps_loads_apart():
    module = module_of(f"{load('%p')}\nscf.if %true {{ {STORE_ANYWHERE} }}\n{load('%q')}\n{SUM}")
    simplify(module)
    assert op_names(str(module)) == ["memref.load", "memref.store", "memref.load", "arith.addi"]


def test_a_rewritten_store_keeps_two_ifs_apart():
    masked = """%all = vector.constant_mask [4] : vector<4xi1>
    %v = arith.constant dense<7> : vector<4xi32>
    vector.maskedstore %m[%c0], %all, %v : memref<4xi32>, vector<4xi1>, vector<4xi32>"""
    module = module_of(f"{stores_if('%c')}\n{masked}\n{stores_if('%c')}\n{RETURN}")
    assert simplify(module)["needless_mask"]
    assert op_names(str(module)).count("scf.if") == 2


def test_a_long_chain_of_branches_takes_one_call():
    blocks = [
        f"^b{i}(%k{i}: i1): cf.cond_br %k{i}, ^b{i + 1}(%k{i} : i1), ^out" for i in range(1000)
    ]
    body = "\n".join(["cf.br ^b0(%true : i1)", *blocks, f"^b1000(%k: i1): {RETURN}"])
    module = module_of(f"{body}\n^out: {STORE}\n{RETURN}")
    assert simplify(module)["constant_branch"] == 1000
    assert op_names(str(module)) == []


def test_a_rebuilt_op_keeps_its_attributes_and_location():
    module = module_of(f"""%p:2 = scf.if %c -> (i32, i32) {{ {SQUARE}\n scf.yield %x, %s : i32, i32 }}
      else {{ %z = arith.constant 0 : i32\n scf.yield %z, %x : i32, i32 }} {{my.tag = 7}} loc("here")\nreturn %p#1 : i32""")
    assert simplify(module)["unused_result"] == 1
    text = module.operation.get_asm(enable_debug_info=True, use_local_scope=True)
    assert '{my.tag = 7 : i64} loc("here")' in text and "-> (i32) {" in text


def test_a_long_chain_of_conditions_takes_a_few_rounds():
    lines = ["%v0 = arith.constant 1 : i32", "%one = arith.constant 1 : i32"]
    for i in range(1000):
        lines.append(f"""%c{i} = arith.cmpi sgt, %v{i}, %one : i32
        %v{i + 1} = scf.if %c{i} -> i32 {{ %s = arith.addi %v{i}, %one : i32\n scf.yield %s : i32 }}
        else {{ %s = arith.constant 5 : i32\n scf.yield %s : i32 }}""")
    result = optimised(function("", "\n".join([*lines, "return %v1000 : i32"]), "i32"))
    assert result.rules_fired["constant_if"] == 1000
    assert result.statistics["rounds"] < 10


def test_a_long_chain_of_duplicates_takes_one_call():
    lines = []
    for side in "pq":
        for i in range(50):
            operand = f"%{side}{i - 1}" if i else "%t"
            lines.append(generic(f"%g{side}{i}", source="(j, i)", operand=operand))
            lines.append(f"%{side}{i} = arith.muli %g{side}{i}, %t : tensor<2x2xi32>")
    module = module_of("\n".join([*lines, "%g = arith.xori %p49, %q49 : tensor<2x2xi32>", EXTRACT]))
    simplify(module)
    assert op_names(str(module)).count("linalg.generic") == 50


@pytest.mark.parametrize(("target", "stays"), [("%m", False), ("%other", True)])
def test_a_copy_of_a_buffer_onto_itself_goes(target, stays):
    copy = f"linalg.copy ins(%m : memref<4xi32>) outs({target} : memref<4xi32>)"
    module = module_of(f'%other = "some.op"() : () -> memref<4xi32>\n{copy}\n{RETURN}')
    simplify(module)
    assert ("linalg.copy" in str(module)) == stays


CYCLES = [
    """%a = memref.cast %b : memref<4xi32> to memref<?xi32>
    %b = memref.cast %a : memref<?xi32> to memref<4xi32>
    %c = memref.cast %c : memref<4xi32> to memref<4xi32>
    "some.op"(%b, %c) : (memref<4xi32>, memref<4xi32>) -> ()""",
    function(
        "%x: i32",
        f"""%true = arith.constant true\n cf.cond_br %true, ^out, ^a(%x : i32)
        ^a(%p: i32): cf.br ^b(%p : i32)\n^b(%q: i32): cf.br ^a(%q : i32)\n^out: {RETURN}""",
        "i32",
    ),
]


@pytest.mark.parametrize("text", CYCLES, ids=["graph region", "lost blocks"])
def test_values_that_define_one_another_come_to_rest(text):
    assert optimised(text).stop_reason == "saturated"
