"""Not built yet."""


def motor() -> None:
    raise NotImplementedError
