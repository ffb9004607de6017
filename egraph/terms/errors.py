"""The errors that reach a user as one message, without a traceback."""


class EqoptError(Exception):
    """Bad input, or a run that could not finish. The text names the place and the cause."""


class UsageError(EqoptError):
    """An option that makes no sense, whatever the input."""


def missing_extra(what: str, extra: str) -> EqoptError:
    return EqoptError(
        f"error: {what} needs the '{extra}' extra; "
        f'in a clone of eqopt, run: pip install ".[{extra}]"'
    )
