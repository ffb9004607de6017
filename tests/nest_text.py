"""Short spellings for tests of linalg, on top of those in `tensor_text`.

`nest(pr: ij i)` is a generic with a parallel and a reducing loop, and a map for each operand.
In a map, `0` is a constant and `_` alone is the empty one. `{%a %o => ...}` is a body on i32.
"""

import re

import tensor_text

_KINDS = {"p": '"parallel"', "r": '"reduction"'}


def _generic(match):
    loops = ", ".join("ijkl"[: len(match[1])])
    maps = [f"affine_map<({loops}) -> ({', '.join(m.strip('_'))})>" for m in match[2].split()]
    kinds = ", ".join(_KINDS[kind] for kind in match[1])
    return f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{kinds}]}}"


def _body(match):
    arguments = ", ".join(f"{name}: i32" for name in match[1].split())
    *steps, yielded = match[2].split(";")
    steps = [step if ":" in step else f"{step} : i32" for step in steps]
    types = ", ".join("i32" for _ in yielded.split(","))
    return f"{{ ^bb0({arguments}): {';'.join(steps)}; linalg.yield {yielded} : {types} }}"


def spelled(text):
    text = re.sub(r"nest\((\w*):([^)]*)\)", _generic, text)
    return re.sub(r"\{((?:%\w+ )+)=>([^}]*)\}", _body, text)


def program(text):
    return tensor_text.program(spelled(text))


def check_rule(rule, text, expected, near_miss):
    tensor_text.check_rule(rule, spelled(text), expected, spelled(near_miss))
