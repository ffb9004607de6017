"""Small models of architectures that the corpus lacks, laid out as torch-mlir exports them.

Images are channels first, with a transpose on both sides of each convolution and pool.
"""

import math

TO_LAST, TO_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


def conv(x, outputs, size=1):
    weights = x.net.weights(outputs, x.shape[1], size, size).transpose(*TO_LAST)
    return x.transpose(*TO_LAST).conv(weights, size // 2).transpose(*TO_FIRST)


def depthwise(x):
    weights = x.net.weights(x.shape[1], 1, 3, 3).transpose(2, 3, 0, 1)
    return x.transpose(*TO_LAST).conv(weights, 1, "depthwise_conv2d").transpose(*TO_FIRST)


def pool(x):
    return x.transpose(*TO_LAST).max_pool().transpose(*TO_FIRST)


def batch_norm(x):
    mean, rstd, gain, bias = (x.net.scales(1, x.shape[1], 1, 1) for _ in range(4))
    return (x - mean) * rstd * gain + bias


def unit(x, outputs, size=1):
    return batch_norm(conv(x, outputs, size)).relu()


def linear(x, outputs):
    *leading, inputs = x.shape
    rows = max(-1, math.prod(leading))
    weights = x.net.weights(outputs, inputs).transpose(1, 0).reshape(1, inputs, outputs)
    product = (x.reshape(1, rows, inputs) @ weights).reshape(rows, outputs)
    return (product + x.net.weights(1, outputs)).reshape(*leading, outputs)


def layer_norm(x):
    last, wide = len(x.shape) - 1, x.cast("f64")
    centred = wide - wide.mean(last)
    rstd = ((centred * centred).mean(last).cast("f32") + 1e-5).op("rsqrt")
    gain, bias = (x.net.scales(*[1] * last, x.shape[-1]) for _ in range(2))
    return (x - x.mean(last)) * rstd * gain + bias


def attention(q, k, v):
    """On (batch, heads, tokens, width)."""
    batch, heads, tokens, width = q.shape
    keys = k.transpose(0, 1, 3, 2).reshape(batch * heads, width, tokens)
    scores = q.reshape(batch * heads, tokens, width) @ keys
    scores = scores.reshape(batch, heads, tokens, tokens) * width**-0.5
    weights = (scores - scores.reduce(3, "max")).exp()
    weights = (weights * weights.reduce(3).op("reciprocal")).reshape(batch * heads, tokens, tokens)
    mixed = (weights @ v.reshape(batch * heads, tokens, width)).reshape(*q.shape)
    return mixed.transpose(0, 2, 1, 3).reshape(batch, tokens, heads * width)


def shuffle_net(net, blocks=3):
    x = unit(net.input(1, 3, 6, 6), 8, 3)
    for _ in range(blocks):
        branch = unit(batch_norm(depthwise(unit(x.slice(1, 4, 8), 4))), 4)
        x = x.slice(1, 0, 4).concat(1, branch)
        x = x.reshape(1, 2, 4, 6, 6).transpose(0, 2, 1, 3, 4).reshape(1, 8, 6, 6)
    return unit(x, 5).mean(3).mean(2).reshape(1, 5)


def u_net(net):
    def upsampled(x):
        batch, channels, height, width = x.shape
        x = x.reshape(batch, channels, height, 1, width, 1).tile(1, 1, 1, 2, 1, 2)
        return x.reshape(batch, channels, 2 * height, 2 * width)

    top = unit(net.input(1, 3, 8, 8), 4, 3)
    middle = unit(pool(top), 6, 3)
    bottom = unit(pool(middle), 8, 3)
    middle = unit(middle.concat(1, upsampled(bottom)), 6, 3)
    return conv(unit(top.concat(1, upsampled(middle)), 4, 3), 2)


def dense_net(net):
    x = conv(net.input(-1, 3, 4, 4), 4, 3)
    for _ in range(4):
        x = x.concat(1, conv(batch_norm(x).relu(), 2, 3))
    return batch_norm(x).relu().mean(3).mean(2).reshape(-1, 12)


def pixel_shuffle(net):
    x = conv(net.input(1, 3, 5, 5), 4, 3)
    x = x + conv(conv(x, 4, 3).relu(), 4, 3) * 0.1
    x = conv(x, 12, 3).reshape(1, 3, 2, 2, 5, 5).transpose(0, 1, 4, 2, 5, 3).reshape(1, 3, 10, 10)
    return conv(x.relu(), 3, 3)


def squeeze_excite(net):
    x = unit(net.input(2, 3, 4, 4), 6, 3)
    for _ in range(2):
        y = batch_norm(depthwise(x))
        gate = linear(linear(y.mean(3).mean(2).reshape(2, 6), 3).relu(), 6).op("sigmoid")
        x = x + batch_norm(conv(y * gate.reshape(2, 6, 1, 1), 6))
    return x.mean(3).mean(2).reshape(2, 6)


def swin(net, blocks=2):
    def rolled(x, by):
        for axis in (1, 2):
            x = x.slice(axis, by, 4).concat(axis, x.slice(axis, 0, by))
        return x

    x = conv(net.input(1, 3, 4, 4), 6).transpose(*TO_LAST)
    for block in range(blocks):
        y = rolled(layer_norm(x), 1) if block % 2 else layer_norm(x)
        y = y.reshape(1, 2, 2, 2, 2, 6).transpose(0, 1, 3, 2, 4, 5).reshape(4, 4, 6)
        qkv = linear(y, 18).reshape(4, 4, 3, 2, 3).transpose(2, 0, 3, 1, 4)
        y = linear(attention(*(qkv.slice(0, i, i + 1).reshape(4, 2, 4, 3) for i in range(3))), 6)
        y = y.reshape(1, 2, 2, 2, 2, 6).transpose(0, 1, 3, 2, 4, 5).reshape(1, 4, 4, 6)
        x = x + (rolled(y, 3) if block % 2 else y)
        x = x + linear(linear(layer_norm(x), 12).relu(), 6)
    return x


def grouped_query_attention(net, blocks=2):
    def heads(x, count):
        return linear(x, count * 4).reshape(2, 5, count, 4).transpose(0, 2, 1, 3)

    def rotated(x):
        return x * cos + (-x.slice(3, 2, 4)).concat(3, x.slice(3, 0, 2)) * sin

    def repeated(x):
        return x.reshape(2, 2, 1, 5, 4).tile(1, 1, 3, 1, 1).reshape(2, 6, 5, 4)

    x, cos, sin = net.input(2, 5, 8), net.weights(1, 1, 5, 4), net.weights(1, 1, 5, 4)
    for _ in range(blocks):
        y = layer_norm(x)
        q, k, v = rotated(heads(y, 6)), rotated(heads(y, 2)), heads(y, 2)
        x = x + linear(attention(q, repeated(k), repeated(v)), 8)
    return x


def mixer(net):
    x = conv(net.input(1, 3, 3, 3), 4).reshape(1, 4, 9).transpose(0, 2, 1)
    for _ in range(2):
        x = x + linear(linear(layer_norm(x).transpose(0, 2, 1), 5).relu(), 9).transpose(0, 2, 1)
        x = x + linear(linear(layer_norm(x), 7).relu(), 4)
    return x.mean(1).reshape(1, 4)


def group_norm_net(net):
    x = conv(net.input(1, 3, 4, 4), 6, 3)
    for _ in range(2):
        groups = x.reshape(1, 2, 48)
        centred = groups - groups.mean(2)
        y = (centred * ((centred * centred).mean(2) + 1e-5).op("rsqrt")).reshape(1, 6, 4, 4)
        y = y * net.scales(1, 6, 1, 1) + net.weights(1, 6, 1, 1)
        x = x + conv(y * y.op("sigmoid"), 6, 3)
    return x


def mobile_vit(net):
    """Patches are unfolded around a layer norm, whose statistics have a unit axis to misplace."""
    x = conv(net.input(1, 3, 6, 6), 5)
    x = x.reshape(15, 2, 3, 2).transpose(0, 2, 1, 3).reshape(1, 5, 9, 4).transpose(0, 3, 2, 1)
    x = x.reshape(4, 9, 5)
    x = x + linear(layer_norm(x), 5)
    x = x.reshape(1, 4, 9, 5).transpose(0, 3, 2, 1).reshape(15, 3, 2, 2).transpose(0, 2, 1, 3)
    return conv(x.reshape(1, 5, 6, 6), 3)


MODELS = {
    model.__name__: model
    for model in (
        *(shuffle_net, u_net, dense_net, pixel_shuffle, squeeze_excite),
        *(swin, grouped_query_attention, mixer, group_norm_net, mobile_vit),
    )
}
