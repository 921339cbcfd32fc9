"""The kinds of argument that commands share."""

from typing import Annotated, Any

from tyro import conf

Changes = dict[str, Any]
Name = Annotated[str | None, conf.arg(metavar="NAME")]
Count = Annotated[int | None, conf.arg(metavar="N")]
