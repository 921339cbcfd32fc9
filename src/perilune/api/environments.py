"""Any mission as a Gymnasium environment."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import gymnasium

    from perilune.sim.environments import Named


def make(
    mission: Named, *, max_episode_steps: int | None = None, **options: Any
) -> gymnasium.Env[Any, Any]:
    """One environment of a preset, a TOML file, `module:name` or a `Definition`.

    The options are those of the presets' ids: `render_mode`, and tables of settings.
    """
    from perilune.sim import environments

    return environments.make(mission, max_episode_steps, **options)


def make_vec(
    mission: Named, num_envs: int = 1, *, max_episode_steps: int | None = None, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Many, stepped by one compiled call. It also takes `autoreset_mode` and `threads`."""
    from perilune.sim import environments

    return environments.make_vec(mission, num_envs, max_episode_steps, **options)
