"""How often the search for the causes of failure errs."""

import harness
import numpy as np

from perilune.runs.factors import analyse


def causes(trials=1000, episodes=1000, quantities=8):
    """Made-up failures: at random, or five times as likely in the top tenth of one draw."""
    random, rows = np.random.default_rng(0), []
    for failures in (5, 20, 100):
        named = {1: 0, 5: 0}
        for risk in [*named] * trials:
            drawn = {str(index): random.random(episodes) for index in range(quantities)}
            odds = np.where(drawn["0"] > 0.9, risk, 1)
            failed = np.zeros(episodes, bool)
            failed[random.choice(episodes, failures, replace=False, p=odds / odds.sum())] = True
            found = [factor["name"] for factor in analyse(drawn, failed)["factors"]]
            named[risk] += "0" in found if risk > 1 else bool(found)
        rows.append((failures, *(f"{count / trials:.1%}" for count in named.values())))
    header = [f"Failures in {episodes:,}", "A draw is blamed for chance", "A real cause is found"]
    harness.table(header, rows)


if __name__ == "__main__":
    harness.main(__doc__, causes)
