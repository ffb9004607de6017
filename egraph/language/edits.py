"""Edits: the rules on ops that are no terms, which change a function in place."""

from __future__ import annotations

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import cache

from eqopt.egraph.language.laws import Edit
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.ssa import Editor, Operation

ANY_OP, FUNCTION = "any op", "a function"

memory_factor = ContextVar("memory_factor", default=2.0)
"""By how much an edit may raise the memory that is held at once."""


def edit(*names: str, pack: str = "default") -> Callable[[Callable[[Operation], object]], Edit]:
    """Make an edit of a function, which is given each op of these names or dialects.

    It returns whether, or how many times, it changed the program. Each change must bring the
    program nearer to an end, since edits run until none applies.
    """
    return lambda function: Edit(function, names, pack)


def run_edits(edits: Sequence[Edit], editor: Editor, deadline: float = math.inf) -> Counter[str]:
    """Edit until nothing changes or the time is up, and count the changes by rule."""

    @cache
    def concerned(name: str, is_root: bool) -> list[Edit]:
        keys = {FUNCTION} if is_root else {name, name.partition(".")[0], ANY_OP}
        return [rule for rule in edits if not keys.isdisjoint(rule.names)]

    done: Counter[str] = Counter()
    before = -1
    while edits and done.total() > before:
        before = done.total()
        queue = deque(editor.root.statements())
        queued = set(queue)
        while queue:
            if time.monotonic() > deadline:
                return done
            queued.remove(op := queue.popleft())
            for rule in concerned(op.name, op is editor.root):
                if op.is_alive and (count := _apply(rule, op)):
                    done[rule.name] += count
                    touched = [other for other in editor.take_touched() if other not in queued]
                    queue.extend(touched)
                    queued.update(touched)
                else:
                    editor.take_touched()  # a rule may try an op out, and take it back
    return done


def _apply(rule: Edit, op: Operation) -> int:
    try:
        result = rule.function(op)
    except (EqoptError, MemoryError):
        raise
    except Exception as error:  # unlike a law, it may have left the program half changed
        cause = f"rule '{rule.name}' raised {type(error).__name__}: {error}"
        raise EqoptError(f"error: {cause}; --rules default,-{rule.name} leaves it out") from error
    return int(result or 0)
