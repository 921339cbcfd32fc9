import numpy as np

from perilune.learners.replay_buffer import ReplayBuffer, Transitions


def test_returns_span_several_steps_stop_at_an_ending_and_survive_the_wrap():
    buffer = ReplayBuffer(np.zeros((4, Transitions.height(1, 1))), 0, inputs=1, outputs=1)
    for time in range(6):  # the episode terminates at time 3, and returns span two steps
        buffer.add([time], [0], [0])
        buffer.credit(10.0**time, np.array([[time + 1]]), *((0, 0) if time == 3 else (0.5, 1)))
    newest_first = Transitions.of(buffer.sample(np.arange(4) / 4).T, 1, 1)
    assert newest_first.inputs.tolist() == [[5, 4, 3, 2]]
    assert newest_first.returns.tolist() == [[100_000, 60_000, 1000, 600]]
    assert newest_first.discounts.tolist() == [[0.5, 0.25, 0, 0]]
    assert newest_first.later_inputs.tolist() == [[6, 6, 4, 4]]
