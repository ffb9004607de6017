"""eqopt for JAX functions. docs/jax.md is the manual."""

import importlib.util

from eqopt.egraph.terms.errors import missing_extra

if importlib.util.find_spec("jax") is None:
    raise ImportError(str(missing_extra("eqopt.jax", "jax")))

from eqopt.jax.function import optimize

__all__ = ["optimize"]
