"""Not built yet."""


def load_model() -> None:
    raise NotImplementedError


def predict() -> None:
    raise NotImplementedError
