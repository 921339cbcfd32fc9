"""Land between the flags: the task of Gymnasium's `LunarLander-v3`, on our own simulator."""

TIME_LIMIT_STEPS = 1000
