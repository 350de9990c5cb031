"""Fits the weights of soft rules to labelled examples."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from mlnparse.errors import InputError, LimitError
from mlnparse.inference.grounding.arrays import Array
from mlnparse.inference.grounding.evidence_arrays import ground_evidence
from mlnparse.inference.learning.examples import Labelled, Parameters, Truth, read_labels, with_domains
from mlnparse.inference.learning.imputation import ROUNDS, imputed
from mlnparse.inference.learning.max_margin import fit_margin, loss_augmented_world
from mlnparse.inference.learning.pseudo_likelihood import Choices, collect_choices, fit_pseudo_likelihood
from mlnparse.inference.local_search.neighbours import narrow_moves, wide_moves
from mlnparse.inference.map_inference import Options
from mlnparse.inference.program import Program
from mlnparse.installed import importing
from mlnparse.logic.evidence import Evidence
from mlnparse.logic.rewriting import expanded, has_copies, reweighted
from mlnparse.logic.source import nearest
from mlnparse.logic.syntax import Acyclic, Constant
from mlnparse.logic.theory import Theory

METHODS = ("pseudo-likelihood", "max-margin")
MAX_INTERVALS = 1_000

# A scale stays above 0, so that infinite scores keep their meaning.
_LOWEST_SCALE = 0.01
# How many examples are solved to see whether the hard rules fix a rule's count.
_PROBED = 3

Example = tuple[Evidence, Truth]


@dataclass(frozen=True)
class Learned:
    program: Program
    """The same text with new weights, and a line for each copy of a rule with `+` or `*`."""
    weights: Mapping[str, float]
    """The learned weights, by rule name."""
    scaling: Mapping[str, tuple[float, float]]
    """With `fit_scores`, each scored predicate's (scale, bias): use `score * scale + bias` from now on."""
    intervals: Mapping[str, tuple[float, float]]
    """With `intervals`, each soft rule's 95% credible interval, by name."""
    skipped: Mapping[int, list[str]]
    """The examples, numbered from 0, that were left out, with the hard rules that their labels break."""


def learn(
    program: Program,
    examples: Iterable[Example],
    *,
    method: str = METHODS[0],
    fit_scores: bool = False,
    keep_signs: bool = False,
    hold: Collection[str] = (),
    intervals: bool = False,
    prior: float = 2.0,
    time_limit: float | None = 5.0,
) -> Learned:
    """Fit every soft rule's weight to pairs of evidence and true atoms.

    The prior is Gaussian with standard deviation `prior`, around the weights as written (0 if there is none),
    a scale of 1 and a bias of 0. With `keep_signs`, a weight may reach 0 but not cross it, so a cheap penalty
    never becomes a costly bonus. The rules named in `hold` keep their weights. `time_limit` is for
    each solve.
    """
    if not isinstance(program, Program):
        raise InputError("learn takes a Program; for a rule file, give Program.load(path)")
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose {' or '.join(METHODS)}")
    if intervals and method != METHODS[0]:
        raise InputError(f"a margin is no probability, so it gives no intervals; use {METHODS[0]}")
    if not 0 < prior < 1e6:
        raise InputError("the prior's standard deviation is above 0 and below 1e6")
    hold = [hold] if isinstance(hold, str) else hold
    for name in set(hold) - {rule.name for rule in program.rules}:
        raise InputError(f"there is no rule {name} to hold; {nearest(name, program.rules)}")
    examples = list(examples) if isinstance(examples, Iterable) else [examples]
    if not all(isinstance(example, tuple | list) and len(example) == 2 for example in examples):
        raise InputError("the examples are a list of pairs, as in [(evidence, labels)]")
    pairs = [(with_domains(program.theory, evidence, truth), truth) for evidence, truth in examples]
    if not pairs:
        raise InputError("there are no examples to learn from")
    program, pairs = _with_copies(program, pairs)
    hold = {*hold, *(rule.name for rule in program.rules if rule.held)}
    scored = sorted({name for evidence, _ in pairs for name in evidence.scores}) if fit_scores else []
    parameters, rules = _parameters(program.theory, scored, prior, keep_signs, hold), program.rules
    if intervals and len(rules) > MAX_INTERVALS:
        raise LimitError(f"intervals are given for up to {MAX_INTERVALS:,} rules, not {len(rules):,}")
    skipped: dict[int, list[str]] = {}
    incomplete: set[int] = set()
    options, ranges = Options(time_limit), {}
    labelled = partial(_labelled, program, pairs, skipped, incomplete, parameters, options)
    if method == METHODS[1]:
        vector = fit_margin(list(labelled(parameters.prior)), parameters, options)
    else:
        vector = parameters.prior
        for _ in range(ROUNDS):
            choices = _informative_choices(partial(labelled, vector), parameters, options)
            vector = fit_pseudo_likelihood(choices, parameters)
            if not incomplete:
                break
    soft = {
        number: float(vector[number])
        for number, rule in enumerate(rules)
        if not rule.hard and rule.name not in hold
    }
    if intervals and soft:
        with importing("an interval for a weight", "leave out --intervals"):
            from mlnparse.inference.learning.intervals import half_widths

        reach = half_widths(choices, parameters, vector).tolist()
        ranges = {rules[n].name: (weight - reach[n], weight + reach[n]) for n, weight in soft.items()}
    scaling = dict(zip(scored, map(tuple, vector[len(rules) :].reshape(-1, 2).tolist()), strict=True))
    theory = reweighted(program.theory, soft)
    weights = {rules[number].name: theory.rules[number].weight or 0.0 for number in soft}
    return Learned(Program(theory), weights, scaling, ranges, skipped)


def _informative_choices(
    labelled: Callable[[], Iterator[Labelled]], parameters: Parameters, options: Options
) -> Choices:
    """Wider changes cost more, so they join only if hard rules hide a rule from the narrow ones."""

    def blind(choices: Choices) -> list[int]:
        return [n for n in choices.blind().tolist() if parameters.lowest[n] < parameters.highest[n]]

    if not (hidden := blind(choices := collect_choices(labelled(), parameters))):
        return choices
    if blind(wider := collect_choices(labelled(), parameters, (narrow_moves, wide_moves))) != hidden:
        choices = wider
    # A written weight stands where the data say nothing, but a 0 would pass for a finding.
    for number in (n for n in blind(choices) if not parameters.prior[n]):
        first = int(choices.touched[number])
        for example in islice(labelled(), first, first + _PROBED):
            if _can_vary(example, number, options):
                raise InputError(
                    f"pseudo-likelihood cannot learn {example.network.compiled.rules[number].name}: the hard "
                    "rules forbid every small change that bears on it; use --method max-margin "
                    '(method="max-margin")'
                )
    return choices


def _can_vary(example: Labelled, rule: int, options: Options) -> bool:
    """Whether some possible world gives the rule another count than the labels do."""
    network, weights = example.network, np.zeros(len(example.network.compiled.rules))
    graph = isinstance(network.compiled.rules[rule].formula, Acyclic)
    for sign in (1,) if graph else (1, -1):
        weights[rule] = sign
        world = loss_augmented_world(example, 0 * network.scores, weights, 0, options)
        if weights @ (network.counts(world, weights) - network.counts(example.world, weights)) > 1e-6:
            return True
    return False


def _parameters(
    theory: Theory, scored: list[str], deviation: float, keep_signs: bool, hold: Collection[str]
) -> Parameters:
    prior = [rule.weight or 0.0 for rule in theory.rules] + [1.0, 0.0] * len(scored)
    signs = [isinstance(r.formula, Acyclic) or keep_signs * np.sign(r.weight or 0) for r in theory.rules]
    lowest = [0 if sign > 0 else -np.inf for sign in signs]
    highest = [0 if sign < 0 else np.inf for sign in signs] + [np.inf] * (2 * len(scored))
    lowest += [_LOWEST_SCALE, -np.inf] * len(scored)
    for number, rule in enumerate(theory.rules):
        if rule.name in hold:
            lowest[number] = highest[number] = prior[number]
    return Parameters(
        len(theory.rules),
        scored,
        np.array(prior),
        deviation,
        np.array(lowest, float),
        np.array(highest, float),
    )


def _with_copies(program: Program, pairs: list[Example]) -> tuple[Program, list[Example]]:
    """Write out the rules with `+` and `*`. The constants that they then name belong to every example."""
    if not any(map(has_copies, program.rules)):
        return program, pairs
    domains = [ground_evidence(program.theory, evidence).domains for evidence, _ in pairs]
    constants: dict[str, list[Constant]] = {
        name: list(dict.fromkeys(c for own in domains for c in own[name].constants)) for name in domains[0]
    }
    theory, widened = expanded(program.theory, constants), []
    for (evidence, truth), own in zip(pairs, domains, strict=True):
        listed = {name: list(domain.constants) for name, domain in own.items()}
        for name, mentioned in theory.mentions.items():
            listed[name] += [c for c in mentioned if isinstance(c, str) and c not in own[name].positions]
        widened.append((replace(evidence, domains=listed), truth))
    return Program(theory), widened


def _labelled(
    program: Program,
    pairs: list[Example],
    skipped: dict[int, list[str]],
    incomplete: set[int],
    parameters: Parameters,
    options: Options,
    vector: Array,
) -> Iterator[Labelled]:
    """The examples, with unknown atoms drawn under `vector`. Notes which are skipped or have such atoms."""
    random = np.random.default_rng(0)
    for number, (evidence, truth) in enumerate(pairs):
        network = program.grounder.network(ground_evidence(program.theory, evidence))
        if (given := read_labels(network, truth)).partial:
            incomplete.add(number)
        if example := imputed(given, parameters, vector, random, options):
            yield example
        elif number not in skipped:
            skipped[number], place = given.fault()
            if len(skipped) == len(pairs) == number + 1:
                every = ", ".join(dict.fromkeys(name for names in skipped.values() for name in names))
                raise InputError(
                    f"the labels of every example break {every}, the last at {place}; "
                    "correct them, or give the rule a weight"
                )
