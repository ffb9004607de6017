"""Converting integer widths in a module's generic text.

The bindings can replace neither types nor attributes. The generic form has every one of them, in
one syntax for all ops, with each op starting a line.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.diagnostics import place
from eqopt.frontend.text.parse import parse_current
from eqopt.frontend.text.printing import render
from eqopt.frontend.text.reading import MAX_BYTES
from eqopt.frontend.text.syntax import STRING, split_items
from eqopt.passes.bitwidth_payloads import Resize, Rows, storage_bytes

_SHAPED = (
    r"\w+<(?P<shape>(?:\[?\d+\]?x)*)"
    r"(?:(?P<complex>complex<)?(?P<element>[su]?i\d+)|!quant\.\w+<(?P<stored>[su]?i\d+|u\d+))?"
)
_TOKEN = re.compile(
    "|".join(
        [
            r'(?P<elements>(?:dense|sparse)<(?:"0x\w*"|[^<>"]+)*+>)(?= : )',
            rf"(?P<resource>dense_resource<(?:{STRING}|[^<>]*)>)(?= : )",
            r"(?P<array>array<[su]?i\d+(?::[^<>]*)?>)",
            r"(?P<quantised>!quant\.\w+<(?:[su]?i|u)\d+(?:<[^>]*>)?)",
            r"(?P<integer>-?\d+ : [su]?i\d+)\b",
            r"(?P<type>(?:\d+x|(?<=[?*\]])x)*[su]?i\d+)(?![\w$.]| =)",
            rf"{STRING}|[%@#!^]?[\w$.]+|->|[<>]=",
            r"(?P<opener>[(\[{<])|(?P<closer>[>}\])])",
        ]
    )
)
_OP_LINE = re.compile(rf" *(?:%[^=]*= )?{STRING}\(")
_BLOB = re.compile(rf'\n +({STRING}|[^\s:]+): "0x')
_HEADER_DIGITS = 8  # a printed blob starts with its alignment, as four bytes
_SCRATCH_NAME = "<converted>"


class _Shaped(NamedTuple):
    shape: list[int]
    integers: int
    resize: Resize | None


class Rewrite:
    def __init__(self, module: Any, mapping: dict[int, int], note: Callable[[str], None]) -> None:
        self._module = module
        self._mapping = mapping
        self._note = note
        text = render(module, generic=True, debuginfo=True)
        end = text.rfind("\n{-#\n")
        self._lines = (text[:end] if end >= 0 else text).split("\n")
        self._metadata = text[end:] if end >= 0 else ""
        self._line = 0
        self._warned: set[int] = set()
        self._new_blobs: dict[str, dict[str, str]] = defaultdict(dict)  # hex, by old and new name
        self._converted: dict[tuple[str, Resize], tuple[str, bool]] = {}

    def run(self) -> Any:
        widths = "|".join(map(str, self._mapping))
        mentions_a_source = re.compile(rf"[iu](?:{widths})\b").search
        lines = list(self._lines)
        for self._line, line in enumerate(lines):
            if mentions_a_source(line):
                lines[self._line] = self._rewrite_line(line)
        if lines == self._lines:
            return self._module

        text = "".join(["\n".join(lines), *self._new_metadata()])
        try:
            allow_unregistered = self._module.context.allow_unregistered_dialects
            return parse_current(text, _SCRATCH_NAME, allow_unregistered)
        except EqoptError as error:
            where, _, cause = str(error).partition(": error: ")
            if where.startswith(f"{_SCRATCH_NAME}:"):
                self._line = min(int(where.split(":")[1]), len(lines)) - 1
                where, op = self._op()
                cause = cause if op in cause else f"in '{op}': {cause}"
            raise EqoptError(
                f"{where}: error: with its integer widths converted, "
                f"the program does not verify: {cause}"
            ) from None

    def _rewrite_line(self, line: str) -> str:
        brackets: list[str] = []

        def rewrite(token: re.Match[str]) -> str:
            match token.lastgroup:
                case "opener":
                    brackets.append(token[0])
                case "closer":
                    del brackets[-1:]
                case "type":
                    starts_an_entry = line.endswith(("{", ", "), 0, token.start())
                    is_a_key = starts_an_entry and brackets[-1:] == ["{"]
                    return token[0] if is_a_key else self._type(token[0])
                case "integer":
                    number, type = token[0].split(" : ")
                    return f"{self._numbers(number, self._resize(type))} : {self._type(type)}"
                case "array":
                    return self._array(token[0])
                case "quantised":
                    brackets.append("<")
                    return self._quantised(token[0])
                case "elements":
                    return self._elements(token[0], self._shaped(line, token.end()))
                case "resource":
                    return self._resource(token[0], self._shaped(line, token.end()))
            return token[0]

        return _TOKEN.sub(rewrite, line)

    def _resize(self, type: str) -> Resize | None:
        """The conversion of an integer type, which may follow a shape."""
        found = re.search(r"([su]?)i?(\d+)$", type)
        if not found or int(found[2]) not in self._mapping:
            return None
        return Resize(int(found[2]), self._mapping[int(found[2])], found[1])

    def _type(self, type: str) -> str:
        resize = self._resize(type)
        return f"{type.rstrip('0123456789')}{resize.target}" if resize else type

    def _shaped(self, line: str, attribute_end: int) -> _Shaped:
        """The type that follows an elements attribute."""
        start = attribute_end + len(" : ")
        if alias := re.compile(r"![\w$.-]+").match(line, start):
            line, start = self._aliases[alias[0]], 0
        found = re.compile(_SHAPED).match(line, start)
        if not found:
            raise self._refusal("the type of a constant is not one of MLIR's own")
        shape = [int(extent) for extent in re.findall(r"\d+", found["shape"])]
        count = math.prod(shape) * (2 if found["complex"] else 1)
        return _Shaped(shape, count, self._resize(found["element"] or found["stored"] or ""))

    @cached_property
    def _aliases(self) -> dict[str, str]:
        definitions = (line.partition(" = ") for line in self._lines if line.startswith("!"))
        return {alias: type for alias, _, type in definitions}

    def _quantised(self, text: str) -> str:
        """A wider storage type keeps the range of values that the narrow one had."""
        head, storage, *bounds = text.split("<")
        resize = self._resize(storage)
        if not resize:
            return text
        if not bounds and resize.target > resize.source:
            lowest = 0 if resize.signedness == "u" else -(1 << resize.source - 1)
            bounds = [f"{lowest}:{lowest + (1 << resize.source) - 1}>"]
        return "<".join([head, self._type(storage), *bounds])

    def _numbers(self, text: str, resize: Resize | None) -> str:
        if not resize:
            return text

        def resized(number: re.Match[str]) -> str:
            new, changed = resize.decimal(number[0])
            if changed:
                self._warn(resize, f" from {number[0][:40]} to {new[:40]}")
            return new

        return re.sub(r"-?\d+", resized, text)

    def _array(self, text: str) -> str:
        type, colon, numbers = text.removeprefix("array<").removesuffix(">").partition(":")
        resize = self._resize(type)
        if not resize:
            return text
        if resize.target != 1 and resize.target % 8:
            raise self._refusal(
                f"a dense array of {type} cannot become one of {self._type(type)}: "
                "its width must be 1 or a multiple of 8"
            )
        numbers = self._numbers(numbers, resize)
        if resize.target == 1:
            numbers = re.sub("-?1", "true", numbers).replace("0", "false")
        return f"array<{self._type(type)}{colon}{numbers}>"

    def _elements(self, text: str, type: _Shaped) -> str:
        if not type.resize:
            return text
        kind, _, values = text[:-1].partition("<")
        indices = ""
        if kind == "sparse" and values:
            indices, values = split_items(values)
            indices += ", "
        if not values.startswith('"0x'):
            return f"{kind}<{indices}{self._numbers(values, type.resize)}>"
        rows, changed = self._buffer(values[3:-1], type.resize)
        if changed:
            self._warn(type.resize)
        if type.resize.target == 1:  # releases differ in how they pack bits
            values = json.dumps(rows.reshape(-1 if indices else type.shape).tolist())
            values = values.replace("1", "true").replace("0", "false")
            return f"{kind}<{indices}{values}>"
        return f'{kind}<{indices}"0x{rows.tobytes().hex()}">'

    def _buffer(self, digits: str, resize: Resize) -> tuple[Rows, bool]:
        count = len(digits) // 2 // storage_bytes(resize.source)
        if count * storage_bytes(resize.target) > MAX_BYTES:
            raise self._refusal(f"a constant would outgrow the limit of {MAX_BYTES >> 30} GiB")
        return resize.buffer(bytes.fromhex(digits))

    def _resource(self, text: str, type: _Shaped) -> str:
        resize, name = type.resize, text.removeprefix("dense_resource<").removesuffix(">")
        if not resize:
            return text
        if name not in self._blobs:
            raise self._refusal(f"the blob of the resource {name} is missing")
        _, start, end = self._blobs[name]
        size = (end - start - _HEADER_DIGITS) // 2
        if size != (expected := type.integers * storage_bytes(resize.source)):
            raise self._refusal(
                f"the blob of the resource {name} has the wrong size: {size} bytes, where "
                f"{type.integers} elements of {resize.source} bits take {expected}"
            )

        if (name, resize) not in self._converted:
            header = bytes.fromhex(self._metadata[start : start + _HEADER_DIGITS])
            alignment = max(int.from_bytes(header, "little"), resize.alignment)
            rows, changed = self._buffer(self._metadata[start + _HEADER_DIGITS : end], resize)
            new_name = name if len(self._readings[name]) == 1 else self._fresh_name(name)
            digits = alignment.to_bytes(4, "little").hex() + rows.tobytes().hex()
            self._new_blobs[name][new_name] = digits
            self._converted[name, resize] = new_name, changed
        new_name, changed = self._converted[name, resize]
        if changed:
            self._warn(resize)
        return f"dense_resource<{new_name}>"

    @cached_property
    def _blobs(self) -> dict[str, tuple[int, int, int]]:
        """For each blob in the metadata: where its entry starts, and its digits start and end."""
        blobs = {}
        position = self._metadata.find("\n    builtin: {")
        while position >= 0:
            entry = _BLOB.match(self._metadata, self._metadata.index("\n", position + 1))
            if not entry:
                break
            position = self._metadata.index('"', entry.end())
            blobs[entry[1]] = entry.start(), entry.end(), position
        return blobs

    @cached_property
    def _readings(self) -> dict[str, set[Resize | None]]:
        """The conversions that each resource needs. One that is read as two types needs copies."""
        readings = defaultdict(set)
        for line in self._lines:
            for token in _TOKEN.finditer(line) if "dense_resource<" in line else ():
                if token.lastgroup == "resource":
                    name = token[0].removeprefix("dense_resource<").removesuffix(">")
                    readings[name].add(self._shaped(line, token.end()).resize)
        return readings

    def _fresh_name(self, name: str) -> str:
        taken = {*self._readings, *(new for new, _ in self._converted.values())}
        stem = re.sub(r"\W", "_", name, flags=re.ASCII)
        return next(new for n in range(len(taken) + 1) if (new := f"{stem}_{n}") not in taken)

    def _new_metadata(self) -> list[str]:
        pieces, position = [], 0
        for name in sorted(self._new_blobs, key=self._blobs.__getitem__):
            start, _, end = self._blobs[name]
            pieces.append(self._metadata[position:start])
            new_blobs = self._new_blobs[name]
            for index, (new_name, digits) in enumerate(new_blobs.items()):
                pieces += ["," * bool(index), f'\n{new_name}: "0x', digits, '"']
            is_still_used = None in self._readings[name]
            pieces.append("," * is_still_used)
            position = start if is_still_used else end + 1
        return [*pieces, self._metadata[position:]]

    def _warn(self, resize: Resize, how: str = "") -> None:
        if self._line not in self._warned:
            self._warned.add(self._line)
            where, op = self._op()
            self._note(
                f"{where}: warning: narrowing from {resize.source} to {resize.target} bits "
                f"changes a constant's value in '{op}'{how}"
            )

    def _refusal(self, cause: str) -> EqoptError:
        where, op = self._op()
        return EqoptError(f"{where}: error: cannot convert integer widths in '{op}': {cause}")

    def _op(self) -> tuple[str, str]:
        """The place and name of the op that the current line belongs to."""
        op = self._owners[self._line]
        return place(op.location), op.name

    @cached_property
    def _owners(self) -> list[Any]:
        """For each line its op. A line that closes regions has the indentation of its opener."""
        pending, owners = [self._module.operation], []
        by_indentation = {0: self._module.operation}
        for line in self._lines:
            indentation = len(line) - len(line.lstrip(" "))
            if _OP_LINE.match(line):
                op = by_indentation[indentation] = pending.pop()
                inner = [x.operation for region in op.regions for block in region for x in block]
                pending += reversed(inner)
            owners.append(by_indentation.get(indentation, self._module.operation))
        return owners
