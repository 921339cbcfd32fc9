"""Land between the flags: the task of Gymnasium's `LunarLander-v3`, on our own simulator."""

TIME_LIMIT_STEPS = 1000
PILOTS = ("scripted",)

# The keyword options of `LunarLander-v3`, and the setting that each stands for.
GYMNASIUM_OPTIONS = {
    "continuous": "engines.continuous",
    "gravity": "world.gravity_m_s2",
    "enable_wind": "wind.enabled",
    "wind_power": "wind.force_n",
    "turbulence_power": "wind.torque_n_m",
}
