"""The subcommands. Each module has `main(argv) -> int`."""

SUBCOMMANDS = {
    "audit": "find the faults of any optimiser that reads and prints MLIR",
    "batch": "optimise many files, on all cores or a cluster",
    "check": "test that one program refines another",
    "explain": "show the rules behind each change",
    "order": "apply the rules greedily in many orders, beside saturation",
    "prove": "say whether one program equals or refines another, and why",
    "rules": "list, show, verify and study the rules",
}

RULES_SUBCOMMANDS = {
    "list": "name every rule, with its verb and directions",
    "show": "print a rule's statement and reason",
    "verify": "prove or test each rule from its own statement",
    "export": "write rules as MLIR's PDL patterns",
    "interactions": "find which rule enables or disables which",
    "ablate": "measure what is lost without each rule",
}


def table_of(commands: dict[str, str]) -> str:
    return "\n".join(f"  {name:14}{purpose}" for name, purpose in commands.items())
