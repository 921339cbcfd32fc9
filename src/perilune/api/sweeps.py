"""Not built yet."""


def sweep() -> None:
    raise NotImplementedError


def tune() -> None:
    raise NotImplementedError
