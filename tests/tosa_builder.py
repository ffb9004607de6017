"""TOSA programs written as Python, with shapes worked out and weights drawn at random."""

import math
from typing import NamedTuple

import numpy as np

_DTYPES = {"f32": np.float32, "f64": np.float64, "i8": np.int8, "i32": np.int32}


class Tensor(NamedTuple):
    """A value of a `Net`. An extent of -1 is a `?`."""

    net: "Net"
    name: str
    shape: tuple
    element: str

    @property
    def type(self):
        return f"tensor<{''.join('?x' if n < 0 else f'{n}x' for n in self.shape)}{self.element}>"

    def op(self, name, *rest, attrs="", shape=None, element=None):
        shape = self.shape if shape is None else shape
        return self.net.op(name, [self, *rest], attrs, shape, element or self.element)

    def binary(self, name, other, *rest, element=None):
        if not isinstance(other, Tensor):
            other = self.net.splat(other, (1,) * len(self.shape), self.element)
        shape = [b if a == 1 else a for a, b in zip(self.shape, other.shape, strict=True)]
        return self.op(name, other, *rest, shape=shape, element=element)

    def __add__(self, other):
        return self.binary("add", other)

    def __sub__(self, other):
        return self.binary("sub", other)

    def __mul__(self, other):
        return self.binary("mul", other, self.net.splat(0, (1,), "i8"))

    def __neg__(self):
        return self.op("negate", self._zero(), self._zero())

    def __matmul__(self, other):
        shape = (*self.shape[:2], other.shape[2])
        return self.op("matmul", other, self._zero(), self._zero(), shape=shape)

    def _zero(self):
        return self.net.splat(0, (1,), self.element)

    def _with(self, axis, extent):
        return (*self.shape[:axis], extent, *self.shape[axis + 1 :])

    def reshape(self, *shape):
        return self.op("reshape", self.net.shape(shape), shape=shape)

    def transpose(self, *perm):
        shape = [self.shape[axis] for axis in perm]
        return self.op("transpose", attrs=f"perms({list(perm)})", shape=shape)

    def cast(self, element):
        return self.op("cast", element=element)

    def exp(self):
        return self.op("exp")

    def relu(self):
        return self.op("clamp", attrs="min_val(0.0 : f32) max_val(3.40282347E+38 : f32)")

    def reduce(self, axis, kind="sum"):
        return self.op(f"reduce_{kind}", attrs=f"axis({axis})", shape=self._with(axis, 1))

    def mean(self, axis):
        return self.reduce(axis) * (1 / self.shape[axis])

    def reverse(self, axis):
        return self.op("reverse", attrs=f"axis({axis})")

    def slice(self, axis, start, stop):
        starts = [start if index == axis else 0 for index in range(len(self.shape))]
        shape = self._with(axis, stop - start)
        return self.op("slice", self.net.shape(starts), self.net.shape(shape), shape=shape)

    def pad(self, axis, low, high, fill=0):
        margins = [(low, high) if index == axis else (0, 0) for index in range(len(self.shape))]
        operands = self.net.shape(sum(margins, ())), self.net.splat(fill, (1,), self.element)
        extent = self.shape[axis]
        return self.op(
            "pad", *operands, shape=self._with(axis, max(-1, extent + (low + high) * (extent > 0)))
        )

    def tile(self, *multiples):
        shape = [max(-1, extent * times) for extent, times in zip(self.shape, multiples)]
        return self.op("tile", self.net.shape(multiples), shape=shape)

    def concat(self, axis, *others):
        extent = sum(part.shape[axis] for part in (self, *others))
        return self.op("concat", *others, attrs=f"axis({axis})", shape=self._with(axis, extent))

    def rescale(self, per_channel):
        shape = self.shape[-1:] if per_channel else (1,)
        scales = self.net.const(2**30 + 2**20 * np.arange(shape[0]), "i32")
        operands = scales, self.net.splat(31, shape, "i8"), self._zero(), self._zero()
        attrs = f"scale32(true) rounding_mode<SINGLE_ROUND> per_channel({str(per_channel).lower()}) input_unsigned(false) output_unsigned(false)"
        return self.op("rescale", *operands, attrs=attrs)

    def conv(self, weights, pad=0, name="conv2d"):
        """Channels last. Depthwise weights are (height, width, channels, multiplier)."""
        depthwise = name == "depthwise_conv2d"
        outputs = math.prod(weights.shape[2:]) if depthwise else weights.shape[0]
        image = [extent + 2 * pad - weights.shape[1] + 1 for extent in self.shape[1:3]]
        operands = weights, self.net.weights(outputs), self._zero(), self._zero()
        attrs = f"pad({[pad] * 4}) stride([1, 1]) dilation([1, 1]) acc_type(f32)"
        return self.op(name, *operands, attrs=attrs, shape=(self.shape[0], *image, outputs))

    def max_pool(self):
        batch, height, width, channels = self.shape
        attrs = "kernel([2, 2]) stride([2, 2]) pad([0, 0, 0, 0])"
        return self.op("max_pool2d", attrs=attrs, shape=(batch, height // 2, width // 2, channels))


class Net:
    def __init__(self):
        self.inputs, self.lines, self.rng = [], [], np.random.default_rng(0)

    def input(self, *shape, element="f32"):
        self.inputs.append(Tensor(self, f"%arg{len(self.inputs)}", shape, element))
        return self.inputs[-1]

    def op(self, name, operands, attrs, shape, element):
        result = Tensor(self, f"%{len(self.lines)}", tuple(shape), element)
        names, types = (", ".join(getattr(x, part) for x in operands) for part in ("name", "type"))
        self.lines.append(
            f"{result.name} = tosa.{name} {names} {attrs} : ({types}) -> {result.type}"
        )
        return result

    def _constant(self, value, shape, element):
        type_ = Tensor(self, "", tuple(shape), element).type
        return self.op("const", [], f"values({value} : {type_})", shape, element)

    def const(self, array, element="f32"):
        data = np.asarray(array, _DTYPES[element])
        return self._constant(f'dense<"0x{data.tobytes().hex()}">', data.shape, element)

    def splat(self, number, shape, element="f32"):
        data = np.asarray(number, _DTYPES[element])
        return self._constant(f'dense<"0x{data.tobytes().hex()}">', shape, element)

    def weights(self, *shape):
        return self.const(self.rng.uniform(-1, 1, shape) / math.sqrt(max(shape)))

    def scales(self, *shape):
        return self.const(self.rng.uniform(0.5, 1.5, shape))

    def elided(self, *shape):
        return self._constant(f"dense_resource<weights_{len(self.lines)}>", shape, "f32")

    def shape(self, extents):
        result = _Shape(f"%{len(self.lines)}", f"!tosa.shape<{len(extents)}>")
        values = f"dense<{list(extents) or ''}> : tensor<{len(extents)}xindex>"
        self.lines.append(
            f"{result.name} = tosa.const_shape values({values}) : () -> {result.type}"
        )
        return result

    def text(self, *results):
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.inputs)
        names, types = (", ".join(getattr(x, part) for x in results) for part in ("name", "type"))
        body = "\n  ".join([*self.lines, f"return {names} : {types}"])
        return f"func.func @main({arguments}) -> ({types}) {{\n  {body}\n}}\n"


class _Shape(NamedTuple):
    name: str
    type: str


def program(build):
    """The text of what `build(net)` returns: a tensor or several."""
    net = Net()
    results = build(net)
    return net.text(results) if isinstance(results, Tensor) else net.text(*results)
