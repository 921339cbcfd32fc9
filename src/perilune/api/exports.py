"""Not built yet."""


def export() -> None:
    raise NotImplementedError
