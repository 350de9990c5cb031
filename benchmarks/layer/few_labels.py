"""Trains the tutorial's network with and without the rules, on a few of the Argument Annotated Essays."""

import argparse
import random
import runpy
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from sklearn.metrics import f1_score

from benchmarks.corpora.arguments import essays

LABELLED_ESSAYS = 10

tutorial = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "examples" / "through_rules.py")))


def measures(network: torch.nn.Module, test: list, rules: bool) -> tuple[float, float, float]:
    """The roles' macro F1, the links' F1, and the share of paragraphs that are wholly right."""
    with torch.no_grad():
        found = [tutorial.predict(network, paragraph, rules) for paragraph in test]
    gold, own = (
        [paragraph.labels for paragraph in test],
        torch.cat([torch.arange(len(p.features)) for p in test]),
    )
    roles, heads = (
        [torch.cat([p[name] for p in side]) for side in (gold, found)] for name in ("Role", "Head")
    )
    links = (
        2 * ((heads[0] == heads[1]) & (heads[0] != own)).sum() / sum((side != own).sum() for side in heads)
    )
    whole = np.mean([all(a[name].equal(b[name]) for name in a) for a, b in zip(gold, found, strict=True)])
    return f1_score(*roles, average="macro"), float(links), whole


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--split", default="test", choices=["dev", "test"])
    options.add_argument("--seeds", type=int, default=5)
    arguments = options.parse_args()
    torch.set_num_threads(1)
    pool = [list(tutorial.paragraphs([essay])) for essay in essays(arguments.data, "train")]
    test, rows = list(tutorial.paragraphs(essays(arguments.data, arguments.split))), defaultdict(list)
    for seed in range(arguments.seeds):
        order = random.Random(seed).sample(pool, len(pool))
        labelled, rest = (
            [p for essay in part for p in essay]
            for part in (order[:LABELLED_ESSAYS], order[LABELLED_ESSAYS:])
        )
        unlabelled = [paragraph._replace(labels={}) for paragraph in rest]
        for name, loss, more in [
            ("rules at decoding only", tutorial.local_loss, []),
            ("through the rules", tutorial.loss_through_rules, []),
            ("through the rules, with unlabelled essays", tutorial.loss_through_rules, unlabelled),
        ]:
            start = time.process_time()
            network = tutorial.train(loss, labelled, more, seed=seed)
            seconds = time.process_time() - start
            if loss is tutorial.local_loss:
                rows["local"].append((*measures(network, test, False), seconds))
            rows[name].append((*measures(network, test, True), seconds))
    print("mean ± standard deviation of: role macro F1, link F1, whole paragraphs, seconds of training")
    for name, runs in rows.items():
        cells = [f"{np.mean(own):.3f} ± {np.std(own, ddof=1):.3f}" for own in zip(*runs, strict=True)]
        gains = np.subtract(runs, rows["rules at decoding only"])[:, :3]
        print(f"{name:42}", *cells, "seeds above decoding only:", *(gains > 0).sum(0), sep="  ")


if __name__ == "__main__":
    main()
