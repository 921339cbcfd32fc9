"""Not built yet."""


def report() -> None:
    raise NotImplementedError
