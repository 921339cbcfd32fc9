"""The actor-critic on the lander, and untuned PPO on Gymnasium's own environments."""

from pathlib import Path
from statistics import median

import harness
from harness import duration, each, table, train
from matplotlib.figure import Figure

from perilune.reports.charts import pooled
from perilune.reports.png import PALETTE
from perilune.runs.run import Run

ACTOR_CRITIC = ("--episodes", 400, "--learner", "actor-critic", "--no-pictures")
FORMS = {"default": (), "classic": ("--learner.classic", "true")}
CURVES = Path(__file__).parents[1] / "docs" / "pictures" / "actor-critic.png"


def actor_critic():
    """Two runs at a time, as these are scored and not timed. Also draws the docs' curves."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, rows = figure.subplots(), []
    for mission, form, seeds in [
        ("lander", "default", 5),
        ("gym:LunarLander-v3", "default", 5),
        ("lander", "classic", 2),
    ]:
        runs = harness.in_threads(
            lambda seed, m=mission, f=form: train(m, seed, *ACTOR_CRITIC, *FORMS[f])[0],
            range(seeds),
        )
        scores = [v.return_mean for v in harness.score(runs, simulator="gymnasium", episodes=200)]
        steps = median(Run(run).metrics[-1]["step"] for run in runs)
        rows.append(
            (
                f"`{mission}`",
                form,
                each(scores),
                f"{median(scores):.0f} / {min(scores):.0f}",
                f"{steps:,.0f}",
            )
        )
        for run in runs if mission == "lander" else ():
            by_episode = [row | {"step": row["episodes"]} for row in Run(run).metrics]
            colour, label = (
                PALETTE["c0" if form == "default" else "other"],
                form if run == runs[0] else None,
            )
            axes.plot(*pooled(by_episode, "return_mean", points=25), color=colour, label=label)
    axes.set(
        xlabel="episodes",
        ylabel="return while exploring",
        title="actor-critic on lander, a line a seed",
    )
    axes.legend(frameon=False)
    figure.savefig(CURVES)
    table(["Mission", "Form", "Box2D score of each seed", "Median / worst", "Median steps"], rows)


def update_speed():
    """Steps a second of the whole loop, once it has started."""
    rows = []
    for form, options in FORMS.items():
        settings = ("--steps", 15_000, "--learner", "actor-critic", "--learner.validations", 1)
        first, *_, last, _ = Run(
            train("lander", 0, *settings, "--no-pictures", *options)[0]
        ).metrics
        ours = (last["step"] - first["step"]) / (last["seconds"] - first["seconds"])
        theirs = harness.peer("torch_actor_critic.py", form)["steps_per_s"]
        rows.append((form, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}"))
    table(["Form", "Our steps/s", "Plain PyTorch", "Ratio"], rows)


def untuned_ppo():
    rows = []
    for name, steps in {
        "CartPole-v1": 50_000,
        "Pendulum-v1": 100_000,
        "LunarLander-v3": 200_000,
    }.items():
        runs, took = harness.train_seeds(f"gym:{name}", 3, "--steps", steps, "--no-pictures")
        scores = each(verdict.return_mean for verdict in harness.score(runs, episodes=100))
        ours_s = median(one.seconds for one in took)
        theirs = harness.peer("default_ppo.py", name, steps)
        rows.append(
            (
                name,
                f"{steps:,}",
                scores,
                duration(ours_s),
                f"{theirs['score']:.0f}",
                duration(theirs["seconds"]),
                f"{theirs['seconds'] / ours_s:.1f}",
            )
        )
    table(
        ["Environment", "Steps", "Our scores", "Our time", "SB3's score", "SB3's time", "Ratio"],
        rows,
    )


if __name__ == "__main__":
    harness.main(__doc__, actor_critic, update_speed, untuned_ppo)
