"""Time `--convert-int-bitwidth 4:8` on growing i4 weights: the time per megabyte should be flat."""

import argparse
import time
from collections.abc import Sequence

import numpy as np

from eqopt.frontend.text.parse import parse
from eqopt.frontend.text.resources import read_blob
from eqopt.passes.bitwidth import convert


def measure(megabytes: int) -> float:
    """Seconds of processor time for the conversion alone, whose result is checked."""
    weights = np.random.default_rng(0).integers(0, 256, megabytes * 10**6, dtype=np.uint8)
    type = f"tensor<{weights.size}xi4>"
    module = parse(
        f"module attributes {{bench.weights = dense_resource<w> : {type}}} {{}}\n"
        f'{{-# dialect_resources: {{ builtin: {{ w: "0x01000000{weights.data.hex()}" }} }} #-}}',
        "weights.mlir",
    )
    start = time.process_time()
    converted = convert(module, {4: 8}, print)
    seconds = time.process_time() - start

    by_nibble = np.array([*range(8), *range(-8, 0)], np.int8)
    if (
        read_blob(converted.operation.attributes["bench.weights"])
        != by_nibble[weights & 15].data.tobytes()
    ):
        raise SystemExit(f"wrong values at {megabytes} MB")
    return seconds


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megabytes", nargs="*", type=int, default=[12, 25, 50, 100])
    sizes = parser.parse_args(argv).megabytes
    measure(1)  # imports are not part of the figure
    print("| MB of i4 weights | CPU seconds | ms per MB |\n|---:|---:|---:|")
    for megabytes in sizes:
        seconds = measure(megabytes)
        print(f"| {megabytes} | {seconds:.2f} | {1000 * seconds / megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
