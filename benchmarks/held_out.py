"""Workloads from other fields, written before the rules and not used to tune them."""

import jax.numpy as jnp
from jax import nn
from suites import Suite, f32, i32

SUITE = Suite()
workload = SUITE.workload


@workload(f32(16, 1024), f32(1024, 24), f32(24, 24), f32(1024))
def portfolio_risk():
    """Finance: the variance of each portfolio under a factor model."""

    def natural(holdings, loadings, factors, specific):
        covariance = loadings @ factors @ loadings.T + jnp.diag(specific**2)
        return ((holdings @ covariance) * holdings).sum(1)

    def best(holdings, loadings, factors, specific):
        exposure = holdings @ loadings
        return ((exposure @ factors) * exposure).sum(1) + holdings**2 @ specific**2

    return natural, best


@workload(f32(256, 48, 48), f32(48, 48))
def coulomb_matrix():
    """Quantum chemistry: two-electron integrals from density fitting, against a density."""

    def natural(fitted, density):
        integrals = jnp.einsum("Ppq,Prs->pqrs", fitted, fitted)
        return jnp.einsum("pqrs,rs->pq", integrals, density)

    def best(fitted, density):
        return jnp.einsum("Ppq,P->pq", fitted, jnp.einsum("Prs,rs->P", fitted, density))

    return natural, best


@workload(f32(720, 32), f32(32, 2048))
def beam_power():
    """Array processing: the mean power of a steered beam in each direction."""

    def natural(steering, samples):
        return ((steering @ samples) ** 2).mean(1)

    def best(steering, samples):
        return ((steering @ (samples @ samples.T)) * steering).sum(1) / 2048

    return natural, best


@workload(f32(256, 6, 40), f32(256, 40, 6), f32(256, 40))
def null_space_torque():
    """Robotics: a secondary torque, projected so that it does not move the hand."""

    def natural(jacobian, inverse, torque):
        projector = jnp.eye(40) - inverse @ jacobian
        return jnp.einsum("bji,bj->bi", projector, torque)

    def best(jacobian, inverse, torque):
        force = jnp.einsum("bjk,bj->bk", inverse, torque)
        return torque - jnp.einsum("bki,bk->bi", jacobian, force)

    return natural, best


@workload(f32(64, 50), f32(50, 2000, 3), f32(2000, 3), f32(24, 2000))
def body_joints():
    """Graphics: the joints of a body model, regressed from its blended vertices."""

    def natural(betas, directions, template, regressor):
        vertices = template + jnp.einsum("bl,lvc->bvc", betas, directions)
        return jnp.einsum("jv,bvc->bjc", regressor, vertices)

    def best(betas, directions, template, regressor):
        moved = jnp.einsum("jv,lvc->ljc", regressor, directions)
        return regressor @ template + jnp.einsum("bl,ljc->bjc", betas, moved)

    return natural, best


@workload(f32(384, 384), f32(384))
def markov_forecast():
    """Operations research: a chain's distribution after four steps."""

    def natural(logits, start):
        return start @ jnp.linalg.matrix_power(nn.softmax(logits), 4)

    def best(logits, start):
        step = nn.softmax(logits)
        return start @ step @ step @ step @ step

    return natural, best


@workload(f32(512, 1024), f32(512, 2))
def kinship_prediction():
    """Genetics: breeding values from a relationship matrix of centred genotypes."""

    def natural(genotypes, effects):
        centred = genotypes - genotypes.mean(0)
        return (centred @ centred.T / 1024 + 0.01 * jnp.eye(512)) @ effects

    def best(genotypes, effects):
        centred = genotypes - genotypes.mean(0)
        return centred @ (centred.T @ effects) / 1024 + 0.01 * effects

    return natural, best


@workload(f32(32, 32), f32(32, 32), f32(1024, 16))
def spectral_element():
    """Finite elements: a Laplacian on a tensor-product grid."""

    def natural(stiffness, mass, u):
        return (jnp.kron(stiffness, mass) + jnp.kron(mass, stiffness)) @ u

    def best(stiffness, mass, u):
        def apply(a, b):
            return jnp.einsum("ij,kl,jlb->ikb", a, b, u.reshape(32, 32, 16))

        return (apply(stiffness, mass) + apply(mass, stiffness)).reshape(1024, 16)

    return natural, best


@workload(f32(512, 512), f32(512, 512))
def image_crop():
    """Imaging: a small region of an image, decoded from its cosine transform."""

    def natural(basis, coefficients):
        return jnp.clip(basis.T @ coefficients @ basis / 512 + 0.5, 0, 1)[200:232, 300:332]

    def best(basis, coefficients):
        return jnp.clip(basis[:, 200:232].T @ coefficients @ basis[:, 300:332] / 512 + 0.5, 0, 1)

    return natural, best


@workload(f32(768, 12), f32(768), i32(768))
def clustered_errors():
    """Econometrics: the middle of a sandwich estimator with clustered residuals."""

    def natural(x, residuals, cluster):
        member = nn.one_hot(cluster, 8)
        return x.T @ (jnp.outer(residuals, residuals) * (member @ member.T)) @ x

    def best(x, residuals, cluster):
        scores = nn.one_hot(cluster, 8).T @ (x * residuals[:, None])
        return scores.T @ scores

    return natural, best
