"""Advice for the writer: one thing that works, and at most three to change. When unsure, nothing.

A remark rests on the parser's probabilities, not on its one best graph: a missing link is no fault. The
wording is in `text/words/advice.*.toml`, and docs/results.md says how the thresholds were chosen.
"""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

from mlnparse.grading.advice import parts, passages
from mlnparse.grading.advice.draft import Draft, Finding
from mlnparse.grading.advice.question import is_off_topic, question_of
from mlnparse.grading.advice.strengths import strengths
from mlnparse.text.document import Feedback
from mlnparse.text.language import is_foreign
from mlnparse.text.wordlists import wordlist

MOST_CHANGES = 3
_FEWEST_SENTENCES = 3
_MISSING = {"no_thesis": "thesis", "no_conclusion": "conclusion", "no_reason": "reason"}
# The most useful first.
_CHECKS = (
    parts.no_thesis_or_conclusion,
    parts.no_reason,
    parts.no_evidence,
    parts.unanswered,
    passages.strays,
    passages.split_paragraph,
    passages.join_paragraphs,
    passages.repeated,
)


def advise(draft: Draft) -> tuple[Feedback, ...]:
    """The remarks that ask for a change, then one of the kind `strength`."""
    if len(draft.sentences) < _FEWEST_SENTENCES:
        return ()
    question = question_of(draft.document)
    changes = list(islice(_changes(draft, question), MOST_CHANGES))
    faulted = {unit for finding in changes if finding.kind != "split_paragraph" for unit in finding.units}
    kinds = {finding.kind for finding in changes}
    praise = (finding for finding in strengths(draft, kinds) if faulted.isdisjoint(finding.units))
    findings = [*changes, *islice(praise, 1)]
    # An analysis of text in another language means nothing.
    if findings and is_foreign(draft.document.text[:300]) and is_foreign(draft.document.text):
        return ()
    return tuple(_remark(draft, finding, question) for finding in findings)


def _changes(draft: Draft, question: str) -> Iterator[Finding]:
    """Each kind of fault comes once before any comes twice."""
    if question and is_off_topic(draft, question):
        yield Finding("off_topic", "off_topic", (draft.document.thesis or 0,))
    kinds, again = set(), []
    for finding in chain.from_iterable(check(draft) for check in _CHECKS):
        if _is_overruled(finding, draft.document.corrections.elements):
            continue
        if finding.kind in kinds:
            again.append(finding)
        else:
            kinds.add(finding.kind)
            yield finding
    yield from again[:1]


def _is_overruled(finding: Finding, corrected: Mapping[int, str]) -> bool:
    """Whether a person's corrections of the elements show that the part is not missing after all."""
    place = finding.units[0]
    if finding.kind == "no_evidence":
        return corrected.get(place, "reason") != "reason" or corrected.get(place + 1) == "evidence"
    return _MISSING.get(finding.kind) in corrected.values()


def _remark(draft: Draft, finding: Finding, question: str) -> Feedback:
    document, words = draft.document, wordlist("advice", draft.language)
    quotes = [
        words["sentence"].format(
            number=unit + 1, text=_shortened(document.quote(document.units[unit]), draft)
        )
        for unit in finding.units
    ]
    message = words["remarks"][finding.phrase].format(*quotes, question=_shortened(question, draft))
    return Feedback(finding.kind, tuple(sorted(finding.units)), message[0].upper() + message[1:])


def _shortened(text: str, draft: Draft) -> str:
    """On one line, and cut if it is too long to read within a remark."""
    longest = wordlist("advice", draft.language)["longest_quote"]
    if draft.language == "ja":
        text = "".join(line.strip() for line in text.splitlines()).rstrip("。．")
        return text if len(text) <= longest else text[: longest - 5] + "…"
    text = " ".join(text.split())
    return text if len(text) <= longest else text[: longest - 10].rsplit(" ", 1)[0].rstrip(",;:") + "…"
