"""Short spellings for tests of tensor rules: `<4x?>` is `tensor<4x?xi32>`, `%c3` the index 3."""

import re

from support import fires, function, op_names, optimised

from eqopt.rules.registry import select


def _spelled(text):
    text = re.sub(r"(?<!\w)<([\d?*x]*)>", lambda m: f"tensor<{m[1]}{'x' if m[1] else ''}i32>", text)
    return re.sub(r"yielding\((\d), (%\w+)\)", _body, text)


def _body(match):
    arguments = ", ".join(f"%at{axis}: index" for axis in range(int(match[1])))
    return f"{{ ^bb0({arguments}): tensor.yield {match[2]} : i32 }}"


def program(text):
    """From `arguments | statement; statement | result type`. It returns %r."""
    arguments, body, results = (part.strip() for part in _spelled(text).split("|"))
    numbers = sorted(set(re.findall(r"%c(-?\d+)\b", body)))
    constants = [f"%c{number} = arith.constant {number} : index" for number in numbers]
    return function(arguments, "\n".join([*constants, *body.split(";")]), results)


def check_rule(rule, text, expected, near_miss):
    """The rule fires on `text`, which all rules bring to the expected ops, and not on the other."""
    assert fires(rule, program(text))
    left = op_names(optimised(program(text), check=True).ir)
    assert sorted(name.split(".")[1] for name in left) == sorted(expected.split())
    if any(way.backward for it in select(rule) for way in getattr(it, "directions", ())):
        # Backwards, it may match a part of the near miss.
        alone, unchanged = (optimised(program(near_miss), rules=it).ir for it in (rule, "none"))
        assert op_names(alone) == op_names(unchanged)
    else:
        assert not fires(rule, program(near_miss))
