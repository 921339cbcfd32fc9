"""A network over a set: every member goes through the same layers, so any number of them fits.

Each layer also sees what the members share: first the observation's leading values, then the
members' own sum. The last scores each member's choices, and gives the other outputs from that sum.
"""

from typing import Any, NamedTuple

import numpy as np

from perilune.learners.network import Network, forward, new_network, relu
from perilune.sim.sets import Members

POOL_GAIN = 0.25  # keeps the sum of ten members near the size of one
ABSENT = -1e4  # the score of a choice whose member is not there


class Architecture(NamedTuple):
    """Over a set if there are `members`, and otherwise a plain perceptron."""

    members: Members | None

    @property
    def without_choices(self) -> "Architecture":
        return Architecture(self.members._replace(choices=0) if self.members else None)

    def new(self, rng: np.random.Generator, sizes: list[int], output_gain: float) -> Network:
        if not (members := self.members):
            return new_network(rng, sizes, output_gain)
        inputs, *widths, outputs = sizes
        outputs -= members.choices * (members.count_in(inputs) - 1)
        fed = [members.width + members.shared, *(2 * width for width in widths[:-1])]
        hidden = (new_network(rng, list(pair), 1.0)[0] for pair in zip(fed, widths, strict=True))
        return (*hidden, *new_network(rng, [widths[-1], outputs], output_gain))

    def __call__(self, network: Network, columns: Any, xp: Any = np) -> Any:
        if self.members:
            return set_forward(self.members, network, columns, xp)
        return forward(network, columns, xp)


def set_forward(members: Members, network: Network, columns: Any, xp: Any = np) -> Any:
    """From scaled (inputs, batch) to (outputs, batch)."""
    count, batch = members.count_in(len(columns)), columns.shape[1]
    shared = columns[: members.shared]
    own = columns[members.start :].reshape(count, members.width, batch).transpose(1, 0, 2)
    there = own[0] > 0
    pooling = there * np.float32(POOL_GAIN)
    for weight, bias in network[:-1]:
        of_each = (weight[:, : len(own)] @ own.reshape(len(own), -1)).reshape(-1, count, batch)
        of_each += (weight[:, len(own) :] @ shared + bias)[:, None]
        own = relu(of_each, xp)
        shared = (own * pooling).sum(axis=1)

    (weight, bias), choices = network[-1], members.choices
    overall = weight[choices:] @ shared + bias[choices:]
    if not choices:
        return overall
    scores = (weight[:choices] @ own.reshape(len(own), -1) + bias[:choices]).reshape(
        -1, count, batch
    )
    return xp.concatenate([overall, xp.where(there, scores, ABSENT).reshape(-1, batch)])
