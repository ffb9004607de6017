"""Generated programs for the speed benchmarks. The same size always gives the same text."""

from __future__ import annotations

from random import Random

_OPS = ("addi", "subi", "muli", "xori", "andi", "ori")
_CONSTANTS = (0, 1, 2, 3, 5, 7, 12, 255)


def arithmetic(ops: int, *, chain: bool = False, name: str = "main", seed: int = 0) -> str:
    """Integer ops that all reach the result. One in ten has a constant operand, so some fold.

    In a chain each op reads the one before and an argument; otherwise two of the last 64 values.
    """
    random = Random(f"{seed} {ops} {chain}")
    arguments = [f"%a{i}" for i in range(8)]
    constants = _CONSTANTS if ops > 100 else random.sample(_CONSTANTS, 2)
    lines = [f"  %c{number} = arith.constant {number} : i32" for number in constants]
    values, unused = list(arguments), {"%a0": None}
    for index in range(ops):
        if ops - index < len(unused):  # gather what is left
            first, second = list(unused)[:2]
        else:
            first = values[-1] if chain else next(iter(unused))
            if not chain and len(unused) < 16 and random.random() < 0.2:
                first = random.choice(values[-64:])
            second = random.choice(arguments if chain else values[-64:])
            if random.random() < 0.1:
                second = f"%c{random.choice(constants)}"
        # A product or a mask of zero would wipe out all that came before, and the work with it.
        choices = _OPS[:4] if chain else _OPS
        op = random.choice(choices if second not in ("%c0", first) else ("addi",))
        lines.append(f"  %v{index} = arith.{op} {first}, {second} : i32")
        unused.pop(first, None)
        unused.pop(second, None)
        values.append(f"%v{index}")
        unused[values[-1]] = None
    signature = ", ".join(f"{argument}: i32" for argument in arguments)
    body = "\n".join(lines)
    return f"func.func @{name}({signature}) -> i32 {{\n{body}\n  return {values[-1]} : i32\n}}\n"


def tiny_functions(count: int) -> str:
    return "".join(arithmetic(5, chain=True, name=f"f{i}", seed=i) for i in range(count))


def dense_layers(width: int, layers: int = 8, *, weights: bool) -> str:
    """Matmuls whose weights no rule reads: `layers` * `width`^2 * 4 bytes of them, or none."""
    matrix, row = f"tensor<1x{width}x{width}xf32>", f"tensor<1x1x{width}xf32>"
    lines = [
        f"func.func @main(%x0: {row}) -> {row} {{",
        "  %z = tosa.const values(dense<0.0> : tensor<1xf32>) : () -> tensor<1xf32>",
    ]
    for i in range(layers):
        lines += [
            f"  %w{i} = tosa.const values(dense_resource<w{i}> : {matrix}) : () -> {matrix}",
            f"  %m{i} = tosa.matmul %x{i}, %w{i}, %z, %z"
            f" : ({row}, {matrix}, tensor<1xf32>, tensor<1xf32>) -> {row}",
            f"  %x{i + 1} = tosa.tanh %m{i} : ({row}) -> {row}",
        ]
    lines += [f"  return %x{layers} : {row}", "}"]
    if weights:
        blobs = ", ".join(
            f'w{i}: "0x04000000{Random(i).randbytes(4 * width * width).hex()}"'
            for i in range(layers)
        )
        lines.append(f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}")
    return "\n".join(lines) + "\n"
