"""Remarks for the writer, in the essay's language. Their wording is in `text/words/grading.*.toml`."""

from collections.abc import Iterator, Mapping

import numpy as np

from mlnparse.grading.essay import Essay
from mlnparse.grading.graph import crossings, passages, premises_of, reached
from mlnparse.grading.profile import repeats
from mlnparse.text.document import Document, Edge, Feedback
from mlnparse.text.wordlists import wordlist

# More remarks of one kind than these are not read.
_MOST = 3
# A link jumps when it passes over this many sentences that have nothing to do with either end.
_JUMP = 3


def graph_remarks(essay: Essay) -> tuple[Feedback, ...]:
    """The thesis and the structure type, then the faults that the graph shows."""
    document = essay.document
    messages = wordlist("grading", str(document.language))["remarks"]
    if document.structure not in messages:
        return ()
    thesis = document.thesis or 0
    remarks = [Feedback("thesis", (thesis,), messages[document.structure].format(thesis=thesis + 1))]
    found = {
        "unsupported": [units] if (units := _unsupported(document)) else [],
        "cut_off": sorted((part for part in passages(document) if thesis not in part), key=len, reverse=True),
        "jump": [sorted((edge.source, edge.target)) for edge in _jumps(document)],
        "crossing": [
            [end for place in pair for end in (document.edges[place].source, document.edges[place].target)]
            for pair in crossings(document.edges)[:_MOST]
        ],
        "repeated": [units] if (units := np.flatnonzero(repeats(essay)).tolist()) else [],
    }
    # The smaller passages share the last remark, so that none goes unmentioned.
    if rest := sorted(unit for part in found["cut_off"][_MOST - 1 :] for unit in part):
        found["cut_off"][_MOST - 1 :] = [rest]
    for kind, groups in found.items():
        for group in groups[:_MOST]:
            numbers = [unit + 1 for unit in group]
            message = messages[kind].format(*numbers, sentences=_listed(numbers, messages))
            remarks.append(Feedback(kind, tuple(sorted(group)), message))
    return tuple(remarks)


def _unsupported(document: Document) -> list[int]:
    """Opinions that no sentence backs. Only the thesis and the reasons for it are asked for backing: any
    other opinion is a detail, a concession or a restatement, and every chain of reasons has to end.
    """
    thesis, edges = document.thesis or 0, document.edges
    backed = {edge.target for edge in edges if edge.label != "multinuclear"}
    restating = {thesis} | {
        edge.source for edge in edges if (edge.target, edge.label) == (thesis, "additional")
    }
    reasons = [edge.source for edge in edges if edge.label == "causal" and edge.target in restating]
    equals: list[list[int]] = [[] for _ in document.units]
    for edge in edges:
        if edge.label == "multinuclear":
            equals[edge.target].append(edge.source)
    attached = {edge.source for edge in edges}
    claims = reached([*reasons, *(unit for unit in range(len(equals)) if unit not in attached)], equals)
    bare = {unit for unit in claims - backed if document.units[unit].label == "opinion"}
    leading = reached([thesis], premises_of(document))
    if not any(edge.label == "causal" and edge.target in leading for edge in edges):
        bare |= {thesis} if document.units[thesis].label == "opinion" else set()
    return sorted(bare)


def _jumps(document: Document) -> Iterator[Edge]:
    """Links that return to a point after other matter. Links to the thesis or between equals are meant to."""
    premises = premises_of(document)
    for edge in document.edges:
        early, late = sorted((edge.source, edge.target))
        if late - early > _JUMP and edge.label != "multinuclear" and document.thesis not in (early, late):
            related = reached([edge.target], premises)
            if sum(unit not in related for unit in range(early, late)) >= _JUMP:
                yield edge


def _listed(numbers: list[int], messages: Mapping[str, str]) -> str:
    """Sentence numbers for a message, runs of three or more as ranges."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    comma, dash = messages["comma"], messages["dash"]
    listed = comma.join(f"{run[0]}{dash}{run[-1]}" if run[2:] else comma.join(map(str, run)) for run in runs)
    return messages["several" if numbers[1:] else "one"].format(listed)
