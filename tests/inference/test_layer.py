"""The module, its losses, batches and the Pyro distribution."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pyro
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from mlnparse import Evidence, InfeasibleError, InputError, Layer, Program, RuleError
from tests.enumerator import random_case
from tests.inference.test_log_partition import tensor_of

TAGS = Program.from_text("""tag = {O, B, I}  // kept
Tag(token, tag!)
real T(tag, tag)
move:   1 (Tag(i, a) ^ Tag(i + 1, b)) * T(a, b)
some:   0.5 EXIST i Tag(i, B)
inside: Tag(i + 1, I) => !Tag(i, O).
""")
TREES = Program.from_text("""Link(w, w)
Root(i) := !(EXIST j Link(i, j))
COUNT(j: Link(i, j)) <= 1.
ACYCLIC Link.
back: 0.3 Link(i, j) ^ j < i
""")
PATHS = torch.tensor([*itertools.product(range(3), repeat=4)])
VALID = ~((PATHS[:, :-1] == 0) & (PATHS[:, 1:] == 2)).any(1)


def normal(*shape, seed=0):
    return torch.tensor(np.random.default_rng(seed).normal(size=shape), requires_grad=True)


def tagged(scores, moves):
    return Evidence(scores={"Tag": scores}, facts={"T": moves})


def path_scores(scores, moves):
    return (
        scores[range(4), PATHS].sum(1) + moves[PATHS[:, :-1], PATHS[:, 1:]].sum(1) + (PATHS == 1).any(1) / 2
    )


def test_the_losses_sum_or_maximise_out_what_is_unknown():
    layer, scores, moves = Layer(TAGS), normal(4, 3), normal(3, 3, seed=1)
    truth, totals = {"Tag": torch.tensor([0, -100, 2, -100])}, path_scores(scores, moves)
    agree, evidence = VALID & (PATHS[:, 0] == 0) & (PATHS[:, 2] == 2), tagged(scores, moves)
    wrong = 2 * (PATHS[:, 0] != 0) + 2 * (PATHS[:, 2] != 2)
    pairs = [
        (layer.likelihood_loss(evidence, truth), totals[VALID].logsumexp(0) - totals[agree].logsumexp(0)),
        (layer.semantic_loss(evidence), -totals.softmax(0)[VALID].sum().log()),
        (layer.semantic_loss(evidence, truth), -totals.softmax(0)[agree].sum().log()),
        (layer.margin_loss(evidence, truth), (totals + wrong)[VALID].max() - totals[agree].max()),
    ]
    for found, expected in pairs:
        torch.testing.assert_close(found, expected)
        ours, theirs = (torch.autograd.grad(y, (scores, moves), retain_graph=True) for y in (found, expected))
        torch.testing.assert_close(ours, theirs)


class Calling(torch.nn.Module):
    def __init__(self, program, method):
        super().__init__()
        self.layer, self.method = Layer(program), method

    def forward(self, *args):
        found = getattr(self.layer, self.method)(*args)
        return tuple(found.values()) if isinstance(found, dict) else found


@pytest.mark.parametrize(
    "method",
    [
        "forward",
        "marginals",
        "log_partition",
        "likelihood_loss",
        "semantic_loss",
        "margin_loss",
        "sparsemap_loss",
    ],
)
def test_gradcheck(method):
    def call(program, weights, evidence, truth):
        args = (evidence, truth)[: 1 + method.endswith("loss")]
        return torch.func.functional_call(Calling(program, method), {"layer.weights": weights}, args)

    def chain(weights, scores, moves):
        return call(TAGS, weights, tagged(scores, moves), {"Tag": torch.tensor([[1, -100, 0], [0, 0, 1]])})

    def tree(weights, links, roots):
        return call(
            TREES,
            weights,
            Evidence(scores={"Link": links, "Root": roots}),
            {"Link": {(1, 0): True, (2, 0): None}},
        )

    for function, inputs in [
        (chain, (normal(2), normal(2, 3, 3, seed=1), normal(3, 3, seed=2))),
        (tree, (normal(1), normal(3, 3, seed=1), normal(3, seed=2))),
    ]:
        assert gradcheck(function, inputs, fast_mode=True)
        assert method != "log_partition" or gradgradcheck(function, inputs, fast_mode=True)


def test_sparsemap_is_optimal_among_mixtures_of_the_possible_worlds():
    from scipy.optimize import linprog

    mixed = 0
    for case in map(random_case, range(40)):
        if not (possible := np.isfinite(case.totals)).any():
            continue
        scores = {name: tensor_of(case, name, own) for name, own in case.scores.items()}
        found = Layer(Program.from_text(case.source)).double()(replace(case.evidence, scores=scores))
        means = torch.cat([found[name].ravel() for name in case.hidden]).detach().numpy()
        worlds = np.array([*case.worlds.values()], float)[:, possible]
        merits = case.totals[possible] - means @ worlds
        best = worlds[:, merits > merits.max() - 1e-4]
        # The optimum is a mixture of the worlds that are best under the objective's slope there.
        assert linprog(0 * best[0], A_eq=np.vstack((best, 0 * best[0] + 1)), b_eq=[*means, 1]).success, (
            case.source
        )
        mixed += best.shape[1] > 1
    assert mixed > 15


def test_a_batch_of_any_sizes_equals_its_examples():
    layer, moves = Layer(TAGS), normal(3, 3)
    scores = [normal(size, 3, seed=seed) for seed, size in enumerate([4, 1, 7, 4, 4])]
    batch = [tagged(own, moves) for own in scores]
    batch[3] = replace(batch[3], facts={"T": moves, "Tag": [(2, "I")]})
    labels = [None, {"Tag": [(0, "B")]}, {"Tag": None}, {"Tag": torch.tensor([1, 1, 2, -100])}, None]
    for loss in (layer.likelihood_loss, layer.semantic_loss, layer.margin_loss, layer.sparsemap_loss):
        together, alone = (
            loss(batch, labels),
            torch.stack([loss(*pair) for pair in zip(batch, labels, strict=True)]),
        )
        torch.testing.assert_close(together, alone)
        inputs, scale = (moves, layer.weights, *scores), torch.arange(5.0) - 1
        torch.testing.assert_close(*(torch.autograd.grad(y, inputs, scale) for y in (together, alone)))
    for own, found in zip(batch, layer.marginals(batch), strict=True):
        assert found["Tag"].detach().numpy() == pytest.approx(TAGS.marginals(own).array("Tag"))


@pytest.mark.parametrize("shared", [True, False])
def test_an_axis_of_examples_with_scores_for_each_step(shared):
    program = Program.from_text("tag = {O, B, I}\nTag(t, tag!)\nStep(i, a, b) := Tag(i, a) ^ Tag(i + 1, b)")
    scores, steps = normal(2, 4, 3), normal(4, 3, 3) if shared else normal(2, 4, 3, 3)
    found = program.log_partition(Evidence(scores={"Tag": scores, "Step": steps}))
    moved = steps[..., range(3), PATHS[:, :-1], PATHS[:, 1:]].sum(-1)
    expected = (scores[:, range(4), PATHS].sum(-1) + moved).logsumexp(1)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y[0] - 2 * y[1], (scores, steps)) for y in (found, expected))
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.bfloat16])
def test_the_dtype_follows_the_input(dtype):
    layer, scores = Layer(TREES), normal(4, 4).detach().to(dtype).requires_grad_()
    evidence = Evidence(scores={"Link": scores})
    results = [
        layer(evidence)["Link"],
        layer.marginals(evidence, ["Root"])["Root"],
        TREES.log_partition(evidence),
    ]
    results += [layer.margin_loss(evidence, {"Link": []}), layer.distribution(evidence).sample()]
    assert {result.dtype for result in results} == {dtype}
    results[2].backward()
    assert scores.grad.dtype == dtype


def test_scores_in_a_dictionary_get_gradients():
    score = torch.tensor(0.0, requires_grad=True)
    evidence = Evidence(scores={"P": {"Anna": score, "Bob": -np.inf}})
    Program.from_text("P(person)").log_partition(evidence).backward()
    assert score.grad == 0.5


def test_weights_are_learned_and_written_back(tmp_path):
    torch.manual_seed(0)
    layer, evidence = Layer(TREES), Evidence(scores={"Link": torch.randn(64, 8, 8)})
    truth = {"Link": TREES.distribution(evidence, {"back": -1.0}).sample() > 0}
    optimiser = torch.optim.SGD(layer.parameters(), 0.5)
    for _ in range(10):
        optimiser.zero_grad()
        layer.likelihood_loss(evidence, truth).mean().backward()
        optimiser.step()
    assert layer.names == ["back"] and layer.weights.item() == pytest.approx(-1, abs=0.3)
    pickle.loads(pickle.dumps(layer)).save(tmp_path / "learned.mln")
    assert (tmp_path / "learned.mln").read_text() == TREES.source.replace(
        "0.3", f"{layer.weights.item():.4g}"
    )


def test_each_copy_of_a_rule_has_a_weight():
    assert Layer(Program.from_text("c = {A, B}\nL(n, c!)\nbias: L(i, +a)")).names == ["bias_A", "bias_B"]
    with pytest.raises(RuleError, match="needs the constants of n"):
        Layer(Program.from_text("P(n)\nP(+i)"))


def test_a_pyro_model_observes_and_draws_worlds():
    scores, moves = normal(4, 3), normal(3, 3, seed=1)
    worlds = TAGS.distribution(tagged(scores, moves))
    seen = torch.nn.functional.one_hot(PATHS).double()

    def model():
        with pyro.plate("texts", len(PATHS)):
            pyro.sample("seen", worlds, obs=seen)
            return pyro.sample("drawn", worlds)

    trace = pyro.poutine.trace(model).get_trace()
    trace.compute_log_prob(lambda name, _: name == "drawn")
    assert (
        trace.nodes["drawn"]["value"].shape == seen.shape
        and trace.nodes["drawn"]["log_prob"].isfinite().all()
    )
    expected = path_scores(scores, moves).masked_fill(~VALID, -torch.inf).log_softmax(0)
    torch.testing.assert_close(worlds.log_prob(seen), expected)
    assert worlds.pack({"Tag": PATHS[40]}).equal(seen[40])


@pytest.mark.parametrize("method", ["likelihood_loss", "semantic_loss", "margin_loss", "sparsemap_loss"])
def test_a_loss_names_what_is_wrong(method):
    loss, evidence = getattr(Layer(TAGS), method), tagged(normal(2, 3), normal(3, 3))
    with pytest.raises(InputError, match="labels of example 1 break inside"):
        loss([evidence] * 2, [None, {"Tag": torch.tensor([0, 2])}])
    with pytest.raises(InputError, match="each of the 2 examples"):
        loss([evidence] * 2, {"Tag": None})
    with pytest.raises(InputError, match=r"Tag\(0, O\) is NaN"):
        loss([evidence, tagged(torch.full((2, 3), torch.nan), normal(3, 3))], None)
    with pytest.raises(InfeasibleError):
        loss(tagged(torch.full((2, 3), -torch.inf), normal(3, 3)), None)


def test_a_real_that_decides_groundings_gets_no_gradient():
    with pytest.raises(InputError, match="facts get none"):
        TAGS.extend("1 Tag(i, a) ^ T(a, a) > 0").log_partition(tagged(normal(2, 3), normal(3, 3)))
