"""Run one function on given arguments, and say how that ended."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eqopt.check.choices import Choices
from eqopt.check.handlers import handlers
from eqopt.check.machine import MOST_STEPS, Machine
from eqopt.check.program import Block, Name, Program, Step
from eqopt.check.state import Aborted, Buffer, Event, Exhausted, Token, observed, unpacked
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import TooLarge, Undefined, Value

RETURNED, UNDEFINED, ABORTED, EXHAUSTED, UNSUPPORTED = (
    "returns",
    "has undefined behaviour",
    "fails an assertion",
    "runs out of budget",
    "cannot be evaluated",
)

# A program with variables is called again, so that it also runs on state of its own making.
_CALLS_WITH_STATE = 3


@dataclass
class Outcome:
    ending: str
    reason: str = ""
    outputs: dict[str, Value | Token] = field(default_factory=dict)
    """Results, and what is left in memref arguments and globals, each under a label."""
    events: list[Event] = field(default_factory=list)
    culprit: Step | None = None
    """The op at which it ended early."""
    steps: int = 0
    visited: set[Block] = field(default_factory=set)

    def __str__(self) -> str:
        return f"{self.ending}: {self.reason}" if self.reason else self.ending


def unknown_steps(program: Program, name: Name) -> list[Step]:
    """The ops without a meaning that a function may come to, whether or not a run does."""
    machine = Machine(program, handlers())
    return [step for step in program.reachable_steps(name) if not machine.knows(step)]


def evaluate(
    program: Program,
    name: Name,
    arguments: Sequence[Value | Token],
    limit: int = MOST_STEPS,
    choices: Choices | None = None,
) -> Outcome:
    machine = Machine(program, handlers(), limit, choices)
    outcome = Outcome(RETURNED, events=machine.events, visited=machine.visited)

    def end(ending: str, reason: object) -> None:
        outcome.culprit = machine.current
        outcome.ending, outcome.reason = ending, f"{machine.current or 'the call'}: {reason}"

    try:
        with program.module.context, np.errstate(all="ignore"):
            _call(machine, name, arguments, outcome.outputs)
    except Undefined as error:
        end(UNDEFINED, error)
    except Aborted as error:
        end(ABORTED, error)
    except (Exhausted, TooLarge) as error:
        end(EXHAUSTED, error)
    except MemoryError:
        end(EXHAUSTED, "out of memory")
    except RecursionError:
        end(EXHAUSTED, "calls or regions nest too deeply")
    except Unfit as error:
        end(UNSUPPORTED, error)
    except (ArithmeticError, LookupError, ValueError) as error:  # numpy has limits of its own
        end(UNSUPPORTED, f"{type(error).__name__}: {error}")
    outcome.steps = machine.steps
    return outcome


def _call(
    machine: Machine,
    name: Name,
    arguments: Sequence[Value | Token],
    outputs: dict[str, Value | Token],
) -> None:
    symbols = machine.program.symbols
    types = symbols[name].attributes["function_type"].value.inputs
    for call in range(_CALLS_WITH_STATE):
        suffix = f" of call {call + 1}" if call else ""
        held = [machine.adopt(type_, value) for type_, value in zip(types, arguments, strict=True)]
        for i, result in enumerate(unpacked(machine.call(name, held))):
            outputs[f"result {i}{suffix}"] = observed(result)
        for i, argument in enumerate(held):
            if isinstance(argument, Buffer):
                outputs[f"the memory of %arg{i}{suffix}"] = observed(argument)
        state = {
            k: v for k, v in machine.globals.items() if "constant" not in symbols[k].attributes
        }
        if not state:
            break
    for symbol, buffer in state.items():
        outputs[f"@{symbol[-1]}"] = observed(buffer)
