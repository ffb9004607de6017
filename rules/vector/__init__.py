"""The algebra of vectors.

Rule files write `from eqopt.rules import vector` for the dialect, so its records are here too.
"""

from eqopt.dialects.vector import *  # noqa: F403
