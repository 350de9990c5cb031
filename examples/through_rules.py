"""Trains a small network through arguments.mln, from a few labelled paragraphs and many unlabelled ones.

python examples/through_rules.py TRAIN.jsonl TEST.jsonl
"""

import random
import re
import sys
import zlib
from pathlib import Path
from typing import NamedTuple

import torch
from torch.nn.functional import cross_entropy

import mlnparse

RULES = mlnparse.Program.load(Path(__file__).with_name("arguments.mln"))
ROLES = RULES.constants("role")
BUCKETS, WIDTH, REACH = 2**12, 24, 6


class Paragraph(NamedTuple):
    features: torch.Tensor
    """(unit, feature): hashed words and positions, padded with 0."""
    labels: dict[str, torch.Tensor]
    """For each unit, the position of its role and of its head."""


def paragraphs(documents):
    for document in documents:
        heads = {edge.source: edge.target for edge in document.edges}
        numbers = sorted({unit.paragraph for unit in document.units})
        for place, number in enumerate(numbers):
            own = [n for n, unit in enumerate(document.units) if unit.paragraph == number]
            where = f"{min(place, 2)} {min(len(numbers) - place, 3)}"
            rows = [features(document, n, where, at, len(own)) for at, n in enumerate(own)]
            roles = [ROLES.index(document.units[n].label) for n in own]
            targets = [own.index(heads[n]) if heads.get(n) in own else at for at, n in enumerate(own)]
            labels = {"Role": torch.tensor(roles), "Head": torch.tensor(targets)}
            yield Paragraph(torch.nn.utils.rnn.pad_sequence(rows, batch_first=True), labels)


def features(document, number, where, place, count):
    unit, text = document.units[number], document.text.lower()
    before, inside = (
        re.findall(r"[a-z]+|\S", part) for part in (text[: unit.start][-40:], text[unit.start : unit.end])
    )
    names = [where, f"{where} first {min(place, 3)}", f"{where} last {min(count - place, 3)}"]
    names += [f"before {word}" for word in before[-4:]] + [f"opens {word}" for word in inside[:3]]
    return torch.tensor([1 + zlib.crc32(name.encode()) % (BUCKETS - 1) for name in names])


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.EmbeddingBag(BUCKETS, WIDTH, mode="sum", padding_idx=0)
        torch.nn.init.normal_(self.words.weight, std=0.02)
        self.unit = torch.nn.Linear(WIDTH, len(ROLES) + 2 + WIDTH)
        self.distance = torch.nn.Parameter(torch.zeros(2 * REACH + 1))

    def forward(self, paragraph):
        units = torch.nn.functional.dropout(self.words(paragraph.features).tanh(), 0.5, self.training)
        roles, alone, heading, seeking = self.unit(units).split([len(ROLES), 1, 1, WIDTH], 1)
        places = torch.arange(len(units))
        distances = self.distance[(places - places[:, None]).clamp(-REACH, REACH) + REACH]
        heads = seeking @ units.T / WIDTH + heading.T + distances + alone[:, 0].diag()
        return mlnparse.Evidence(scores={"Role": roles, "Head": heads})


def local_loss(network, labelled, unlabelled):
    pairs = [(network(paragraph).scores, paragraph.labels) for paragraph in labelled]
    return sum(
        cross_entropy(scores[name], labels[name], reduction="sum")
        for scores, labels in pairs
        for name in labels
    )


def loss_through_rules(network, labelled, unlabelled):
    layer = mlnparse.Layer(RULES)
    loss = layer.likelihood_loss([network(p) for p in labelled], [p.labels for p in labelled]).sum()
    if unlabelled:
        loss = loss + 0.2 * layer.semantic_loss([network(p) for p in unlabelled]).sum()
    return loss


def train(loss, labelled, unlabelled, steps=120, seed=0):
    torch.manual_seed(seed)
    network, draw = Network(), random.Random(seed).choices
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    for _ in range(steps):
        optimiser.zero_grad()
        loss(network, draw(labelled, k=6), unlabelled and draw(unlabelled, k=6)).backward()
        optimiser.step()
    return network.eval()


def predict(network, paragraph, rules=True):
    evidence = network(paragraph)
    if not rules:
        return {name: scores.argmax(1) for name, scores in evidence.scores.items()}
    best = RULES.solve(evidence, time_limit=5)
    return {name: torch.tensor(best.array(name).argmax(1)) for name in evidence.scores}


def main(train_path, test_path, steps=120):
    pool, test = (list(paragraphs(mlnparse.read_documents(path))) for path in (train_path, test_path))
    network = train(loss_through_rules, pool[:40], pool[40:], steps)
    right = torch.cat([predict(network, p)["Role"] == p.labels["Role"] for p in test])
    print(f"{right.float().mean():.2f} of the roles are right")


if __name__ == "__main__":
    main(*sys.argv[1:])
