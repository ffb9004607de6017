"""JAX programs as people first write them, each with an expert's rewrite.

They were chosen where a rewrite is known. Factors such as `d**-0.5` keep values moderate on
standard normal inputs.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from suites import Suite, f32, i32

SUITE = Suite()
workload = SUITE.workload


def conv(x, kernel):
    return lax.conv_general_dilated(
        x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )


def layer_norm(x, gain):
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * gain


def lora():
    def natural(x, w, a, b):
        return x @ (w + 0.5 * (a @ b))

    def best(x, w, a, b):
        return x @ w + (0.5 * (x @ a)) @ b

    return natural, best


@workload(f32(8, 1024), f32(1024, 1024), f32(1024, 16), f32(16, 1024))
def lora_few_tokens():
    return lora()


@workload(f32(2048, 256), f32(256, 256), f32(256, 32), f32(32, 256))
def lora_many_tokens():
    return lora()


@workload(f32(4, 512, 32), f32(4, 512, 32), f32(4, 512, 32))
def linear_attention():
    def feature(x):
        return jax.nn.elu(x) + 1

    def natural(q, k, v):
        scores = jnp.einsum("hnd,hmd->hnm", feature(q), feature(k))
        return (scores / scores.sum(-1, keepdims=True)) @ v

    def best(q, k, v):
        q, k = feature(q), feature(k)
        state = jnp.einsum("hmd,hme->hde", k, v)
        return (q @ state) / jnp.einsum("hnd,hd->hn", q, k.sum(1))[..., None]

    return natural, best


@workload(f32(2, 8, 64), f32(2, 512, 128), f32(128, 512), f32(128, 512))
def mla_decode():
    scale = (64 * 128) ** -0.5

    def natural(q, latent, w_key, w_value):
        k = (latent @ w_key).reshape(2, 512, 8, 64)
        v = (latent @ w_value).reshape(2, 512, 8, 64)
        p = jax.nn.softmax(jnp.einsum("bhd,bthd->bht", q, k) * scale)
        return jnp.einsum("bht,bthd->bhd", p, v)

    def best(q, latent, w_key, w_value):
        q = jnp.einsum("bhd,chd->bhc", q, w_key.reshape(128, 8, 64))
        p = jax.nn.softmax(jnp.einsum("bhc,btc->bht", q, latent) * scale)
        mixed = jnp.einsum("bht,btc->bhc", p, latent)
        return jnp.einsum("bhc,chd->bhd", mixed, w_value.reshape(128, 8, 64))

    return natural, best


@workload(f32(2, 16, 1, 64), f32(2, 4, 1024, 64), f32(2, 4, 1024, 64))
def gqa_decode():
    def attend(q, k, v):
        return jax.nn.softmax(q @ k.swapaxes(-1, -2) / 8) @ v

    def natural(q, k, v):
        return attend(q, jnp.repeat(k, 4, axis=1), jnp.repeat(v, 4, axis=1))

    def best(q, k, v):
        return attend(q.reshape(2, 4, 4, 64), k, v).reshape(q.shape)

    return natural, best


@workload(f32(2, 64, 256), f32(256), f32(256, 4096))
def last_token_logits():
    def natural(h, gain, head):
        return (layer_norm(h, gain) @ head)[:, -1]

    def best(h, gain, head):
        return layer_norm(h[:, -1], gain) @ head

    return natural, best


@workload(f32(1024, 128), f32(128, 128))
def gp_variance():
    def natural(cross, precision):
        return 1 - jnp.diag(cross @ precision @ cross.T)

    def best(cross, precision):
        return 1 - ((cross @ precision) * cross).sum(1)

    return natural, best


@workload(f32(384, 384), f32(384), f32(384, 384))
def gp_likelihood_gradient():
    def natural(precision, alpha, dk):
        return 0.5 * jnp.trace((jnp.outer(alpha, alpha) - precision) @ dk)

    def best(precision, alpha, dk):
        return 0.5 * ((jnp.outer(alpha, alpha) - precision) * dk.T).sum()

    return natural, best


@workload(f32(1024, 64), f32(1024), f32(64))
def logistic_newton_step():
    def step(x, y, beta, hessian):
        p = jax.nn.sigmoid(x @ beta / 8)
        return beta - jnp.linalg.solve(hessian(p * (1 - p)), x.T @ (p - (y > 0)))

    def natural(x, y, beta):
        return step(x, y, beta, lambda w: x.T @ jnp.diag(w) @ x)

    def best(x, y, beta):
        return step(x, y, beta, lambda w: (x.T * w) @ x)

    return natural, best


@workload(f32(512, 64), f32(256, 64))
def pairwise_distances():
    def natural(x, y):
        return ((x[:, None] - y[None]) ** 2).sum(-1)

    def best(x, y):
        return (x**2).sum(1)[:, None] + (y**2).sum(1) - 2 * (x @ y.T)

    return natural, best


@workload(f32(384, 384), f32(384, 16), f32(16, 384), f32(16, 16))
def kalman_joseph():
    def natural(p, gain, h, r):
        a = jnp.eye(384) - gain @ h
        return a @ p @ a.T + gain @ r @ gain.T

    def best(p, gain, h, r):
        ap = p - gain @ (h @ p)
        return ap + (gain @ r - ap @ h.T) @ gain.T

    return natural, best


@workload(f32(1024, 768), f32(1024, 16), f32(768, 16))
def factorisation_loss():
    def natural(x, u, v):
        return ((x - u @ v.T) ** 2).sum()

    def best(x, u, v):
        return (x**2).sum() - 2 * ((x @ v) * u).sum() + ((u.T @ u) * (v.T @ v)).sum()

    return natural, best


@workload(f32(1024, 768), f32(1024, 32), f32(768, 32))
def als_gradient():
    def natural(x, u, v):
        return (u @ v.T - x) @ v + 0.1 * u

    def best(x, u, v):
        return u @ (v.T @ v) - x @ v + 0.1 * u

    return natural, best


@workload(f32(512, 512), f32(512, 16), f32(16, 512))
def pnmf_objective():
    def natural(x, w, h):
        x, w, h = abs(x), abs(w), abs(h)
        return (w @ h).sum() - (x * jnp.log(w @ h)).sum()

    def best(x, w, h):
        x, w, h = abs(x), abs(w), abs(h)
        return w.sum(0) @ h.sum(1) - (x * jnp.log(w @ h)).sum()

    return natural, best


@workload(f32(8, 128, 256), f32(256, 256), f32(256))
def linear_then_mean():
    def natural(x, w, b):
        return (x @ w + b).mean(1)

    def best(x, w, b):
        return x.mean(1) @ w + b

    return natural, best


@workload(f32(1, 32, 32, 128), f32(1, 1, 128, 64), f32(64), f32(1, 64, 64, 64))
def upsample_then_conv():
    def upsample(x):
        return jnp.repeat(jnp.repeat(x, 2, axis=1), 2, axis=2)

    def natural(x, kernel, b, skip):
        return jax.nn.relu(conv(upsample(x), kernel) + b) + skip

    def best(x, kernel, b, skip):
        return upsample(jax.nn.relu(conv(x, kernel) + b)) + skip

    return natural, best


@workload(i32(4, 128), f32(2048, 256), f32(128, 256))
def one_hot_embedding():
    def natural(tokens, table, positions):
        return jax.nn.one_hot(tokens, 2048) @ table + positions

    def best(tokens, table, positions):
        known = (tokens >= 0) & (tokens < 2048)
        rows = jnp.take(table, tokens, axis=0, mode="clip")
        return jnp.where(known[..., None], rows, 0) + positions

    return natural, best


@workload(f32(32, 32), f32(3, 32, 4, 32), f32(3, 32, 4, 32))
def mps_overlap():
    def natural(left, bra, ket):
        for a, b in zip(bra, ket):
            transfer = jnp.einsum("isk,jsl->ijkl", a, b)
            left = jnp.einsum("ij,ijkl->kl", left, transfer)
        return left

    def best(left, bra, ket):
        for a, b in zip(bra, ket):
            left = jnp.einsum("jsk,jsl->kl", jnp.einsum("ij,isk->jsk", left, a), b)
        return left

    return natural, best


@workload(f32(768, 768), f32(768, 256), f32(256, 32), f32(32, 8))
def graph_convolution():
    def natural(adjacency, x, w1, w2):
        return adjacency @ jax.nn.relu(adjacency @ x @ w1) @ w2

    def best(adjacency, x, w1, w2):
        return adjacency @ (jax.nn.relu(adjacency @ (x @ w1)) @ w2)

    return natural, best


@workload(f32(64, 2, 256), f32(256, 512), f32(128, 512), f32(512))
def lstm_input_projection():
    def run(project, inputs, w_hidden, b):
        def cell(carry, x):
            h, c = carry
            i, f, g, o = jnp.split((project(x) + h @ w_hidden + b) / 20, 4, axis=-1)
            c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
            h = jax.nn.sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        return lax.scan(cell, (jnp.zeros((2, 128)), jnp.zeros((2, 128))), inputs)[1]

    def natural(xs, w_input, w_hidden, b):
        return run(lambda x: x @ w_input, xs, w_hidden, b)

    def best(xs, w_input, w_hidden, b):
        return run(lambda x: x, xs @ w_input, w_hidden, b)

    return natural, best


@workload(f32(256, 128), f32(64, 256), f32(64, 128))
def clipped_example_gradients():
    def loss(z, y):
        return ((jnp.tanh(z / 16) - y) ** 2).sum()

    def natural(w, xs, ys):
        grads = jax.vmap(jax.grad(lambda w, x, y: loss(x @ w, y)), (None, 0, 0))(w, xs, ys)
        norms = jnp.sqrt((grads**2).sum((1, 2)))
        return (grads / jnp.maximum(norms, 1)[:, None, None]).sum(0)

    def best(w, xs, ys):
        deltas = jax.grad(loss)(xs @ w, ys)
        norms = jnp.sqrt((xs**2).sum(1) * (deltas**2).sum(1))
        return xs.T @ (deltas / jnp.maximum(norms, 1)[:, None])

    return natural, best


@workload(f32(256), f32(256, 512), f32(512, 256))
def jacobian_trace():
    def natural(x, w1, w2):
        return jnp.trace(jax.jacfwd(lambda x: jnp.tanh(x @ w1 / 16) @ w2)(x))

    def best(x, w1, w2):
        slope = (1 - jnp.tanh(x @ w1 / 16) ** 2) / 16
        return slope @ (w1.T * w2).sum(1)

    return natural, best


@workload(f32(512, 512), f32(512, 512))
def smoothing_gradient():
    def natural(u, data):
        def energy(u):
            rough = ((u[1:] - u[:-1]) ** 2).sum() + ((u[:, 1:] - u[:, :-1]) ** 2).sum()
            return ((u - data) ** 2).sum() + 0.25 * rough

        return jax.grad(energy)(u)

    def best(u, data):
        p = jnp.pad(u, 1, mode="edge")
        around = p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2]
        return 2 * (u - data) + 0.5 * (4 * u - around)

    return natural, best


@workload(f32(64, 384), f32(384, 384), f32(384, 384), f32(384, 384))
def merged_qkv():
    def natural(x, wq, wk, wv):
        return x @ wq, x @ wk, x @ wv

    def best(x, wq, wk, wv):
        return tuple(jnp.split(x @ jnp.concatenate([wq, wk, wv], axis=1), 3, axis=1))

    return natural, best


@workload(f32(2, 56, 56, 16))
def batch_norm_folding():
    rng = np.random.default_rng(0)
    layers = [
        (rng.standard_normal((3, 3, 16, 16), np.float32) / 12, *(rng.random((4, 16), "f") + 0.5))
        for _ in range(2)
    ]

    def natural(x):
        for kernel, mean, variance, gain, bias in layers:
            x = jax.nn.relu((conv(x, kernel) - mean) * lax.rsqrt(variance + 1e-5) * gain + bias)
        return x

    def best(x):
        for kernel, mean, variance, gain, bias in layers:
            scale = gain / np.sqrt(variance + 1e-5)
            x = jax.nn.relu(conv(x, kernel * scale) + (bias - mean * scale))
        return x

    return natural, best


@workload(f32(4, 384, 32), f32(4, 384, 32), f32(4, 384, 32))
def late_softmax_division():
    def natural(q, k, v):
        return jax.nn.softmax(q @ k.swapaxes(1, 2) * 32**-0.5) @ v

    def best(q, k, v):
        scores = (q * 32**-0.5) @ k.swapaxes(1, 2)
        weights = jnp.exp(scores - scores.max(-1, keepdims=True))
        return (weights @ v) / weights.sum(-1, keepdims=True)

    return natural, best


@workload(f32(512, 512))
def heat_stencil():
    def natural(u):
        around = sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1))
        return u.at[1:-1, 1:-1].set((u + 0.1 * (around - 4 * u))[1:-1, 1:-1])

    def best(u):
        inner = u[1:-1, 1:-1]
        around = u[:-2, 1:-1] + u[1:-1, :-2] + u[2:, 1:-1] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(inner + 0.1 * (around - 4 * inner))

    return natural, best
