"""The lander beside its peers: simulators, time to a working policy, scores and parity."""

import time
from statistics import mean, median

import gymnasium
import harness
import numpy as np
from gymnasium.envs.box2d.lunar_lander import heuristic
from harness import FRESH_SEED, duration, each, table, train

SEEDS, EPISODES, PARITY_EPISODES = 10, 300, 5000
PRESETS = {
    "lander": {},
    "lander-continuous": {"continuous": True},
    "lander-wind": {"enable_wind": True},
}


def envpool_steps_per_s(slots, batch):
    import envpool

    envs = envpool.make("LunarLander-v3", "gymnasium", num_envs=slots, batch_size=batch)
    envs.async_reset()
    actions = np.random.default_rng(0).integers(4, size=(150_000 // batch, batch))
    started = time.perf_counter()
    for row in actions:
        envs.send(row, envs.recv()[-1]["env_id"])
    return actions.size / (time.perf_counter() - started)


def simulators():
    """Random actions. Each figure is the best of several tries, the peers' too."""
    box2d = max(harness.single_steps_per_s("LunarLander-v3", 50_000) for _ in range(3))
    shapes = [(64, 64), (256, 256), (512, 256), (1024, 1024)]
    pool = max(envpool_steps_per_s(*shape) for shape in shapes)
    single = max(harness.single_steps_per_s("perilune/Lander-v0", 300_000) for _ in range(3))
    rows = [
        ("Gymnasium, one environment", f"{box2d:,.0f}", ""),
        ("perilune, `gymnasium.make`", f"{single:,.0f}", f"{single / box2d:.1f} × Gymnasium"),
        ("EnvPool, at its best batch", f"{pool:,.0f}", ""),
    ]
    for slots in (64, 4096, 65536):
        rate = max(
            harness.vector_steps_per_s("perilune/Lander-v0", slots, min(slots, 8192) * 4000)
            for _ in range(3)
        )
        rows.append(
            (
                f"perilune, `make_vec`, {slots:,} slots",
                f"{rate:,.0f}",
                f"{rate / pool:.0f} × EnvPool",
            )
        )
    table(["Simulator", "Steps/s", "Ratio"], rows)


def learning():
    """Whole commands, to a policy that scores 200 in Box2D."""
    runs, took = harness.train_seeds("lander", SEEDS, "--steps", 1_000_000, "--no-pictures")
    scores = each(
        v.return_mean for v in harness.score(runs, simulator="gymnasium", episodes=EPISODES)
    )
    ours_s = median(one.seconds for one in took)
    rows = [
        ("perilune, `--steps 1000000 --no-pictures`", "1,000,000", scores, duration(ours_s), "1")
    ]
    for label, setup, seeds in [
        ("SBX on EnvPool, tuned", "sbx", 3),
        ("Stable-Baselines3, the Zoo's settings", "zoo", 1),
    ]:
        results = [harness.peer("lander_ppo.py", setup, seed, time.time()) for seed in range(seeds)]
        seconds = median(result["seconds"] for result in results)
        steps = "; ".join(f"{result['steps']:,}" for result in results)
        scores = each(result["score"] for result in results)
        rows.append((label, steps, scores, duration(seconds), f"{seconds / ours_s:.1f}"))
    table(["Learner", "Steps", "Score of each seed", "Median time", "× ours"], rows)


def scores():
    """Default runs, pictures included."""
    rows = []
    for preset in PRESETS:
        runs, took = harness.train_seeds(preset, SEEDS)
        theirs = harness.score(runs, simulator="gymnasium", episodes=EPISODES)
        ours = harness.score(runs, episodes=5000)
        returns, successes = [v.return_mean for v in theirs], [v.success_rate for v in theirs]
        rows.append(
            (
                f"`{preset}`",
                each(returns),
                f"{mean(returns):.1f} / {min(returns):.1f}",
                f"{mean(successes):.1%} / {min(successes):.1%}",
                f"{mean(v.return_mean for v in ours):.1f}",
                duration(median(one.seconds for one in took)),
            )
        )
    header = ["Mission", "Box2D score of each seed", "Mean / worst", "Success, mean / worst"]
    table([*header, "Mean in ours", "Median time"], rows)


def large_batches():
    """The preset for a GPU, on the CPU. It is scored and not timed."""
    options = ("--device", "cpu", "--no-pictures")
    runs = harness.in_threads(lambda seed: train("lander-large", seed, *options)[0], range(4))
    verdicts = harness.score(runs, simulator="gymnasium", episodes=EPISODES)
    row = each(v.return_mean for v in verdicts), each((v.success_rate for v in verdicts), ".1%")
    table(["On the CPU", "Box2D score of each seed", "Success"], [("`lander-large`", *row)])


def heuristic_returns(job):
    name, options = job
    env, told = gymnasium.make(name, **options), gymnasium.make("LunarLander-v3", **options)
    returns = np.zeros(PARITY_EPISODES)
    for episode in range(PARITY_EPISODES):
        observation, done = env.reset(seed=FRESH_SEED + episode)[0], False
        while not done:
            observation, reward, terminated, truncated, _ = env.step(heuristic(told, observation))
            returns[episode], done = returns[episode] + reward, terminated or truncated
    return f"{returns.mean():.1f} ± {returns.std() / np.sqrt(len(returns)):.1f}"


def parity():
    names = ("LunarLander-v3", "perilune/Lander-v0")
    means = harness.in_parallel(
        heuristic_returns, [(n, o) for n in names for o in PRESETS.values()]
    )
    rows = zip((f"`{preset}`" for preset in PRESETS), means[:3], means[3:], strict=True)
    table(["Gymnasium's heuristic on", "In Box2D, ± standard error", "In ours"], rows)


def start_up():
    empty = {name: str(harness.SCRATCH / name) for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")}
    cold, warm = (train("lander", 0, **empty)[1].seconds for _ in range(2))
    command = "-m", "perilune", "train", "lander", "--out", harness.SCRATCH / "m"
    megabytes = harness.peak_megabytes(*command, **empty)
    rows = [
        ("What cold caches add to `perilune train lander`", duration(cold - warm)),
        ("Its peak memory, with warm caches", f"{megabytes:.0f} MB"),
    ]
    table(["Start-up", "Cost"], rows)


if __name__ == "__main__":
    harness.main(__doc__, simulators, learning, scores, large_batches, parity, start_up)
