"""How often the advice notices a part that was removed, and how often `off_topic` is wrong.

python -m benchmarks.advice --data DATA --model discourse
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.corpora.graphs import OURS
from benchmarks.corpora.pupils import labelled, source
from benchmarks.options import data_and_parser
from benchmarks.removals import Removal, removals
from mlnparse import Document, Parser, read_documents
from mlnparse.grading.advice.question import is_off_topic
from mlnparse.tasks.discourse.advice import draft_of

# The corpora name each topic but lack its question, so these are ours: a plain one, and one in other words.
QUESTIONS = {
    "Electoral College": (
        "Should we keep the Electoral College, or elect the president by popular vote?",
        "Is the way that America picks its leader fair?",
    ),
    "Getting Advice": (
        "Explain why seeking advice from several people can help someone make a better choice.",
        "Is it wise to consult others before deciding?",
    ),
    "Online Classes": (
        "Would students benefit from attending online classes from home?",
        "Is distance education as effective as a classroom?",
    ),
    "Driverless Car": (
        "Argue for or against the development of driverless cars.",
        "Are autonomous vehicles desirable?",
    ),
    "Exploring Venus": (
        "Is studying Venus a worthy pursuit despite the dangers?",
        "Should we send missions to our hostile neighbour in space?",
    ),
    "Phones in School": (
        "Should the principal allow cell phones at lunch, or ban them at school?",
        "Do mobile devices belong on campus?",
    ),
    "Face on Mars": (
        "Is the Face on Mars a natural landform, or was it created by aliens?",
        "Did extraterrestrials build the formation on the red planet?",
    ),
    "No Sports at Grade C": (
        "Should students need a B average to take part in sports?",
        "Must athletes earn high marks to stay eligible?",
    ),
    "Community Center": (
        "Should all students be required to perform community service?",
        "Ought volunteering to be compulsory for teenagers?",
    ),
    "Phones and Driving": (
        "Should drivers be able to use cell phones while operating a vehicle?",
        "Should motorists be fined for calls behind the wheel?",
    ),
    "01": ("あなたの国の行事や祭りについて説明しなさい。", "母国の伝統的な風習について述べよ。"),
    "02": ("喫煙を規則で禁止すべきか、たばこについて意見を書きなさい。", "愛煙家の権利は制限されるべきか。"),
}
ESSAYS_A_TOPIC = 30


def is_noticed(parser: Parser, removal: Removal) -> bool:
    parsed = parser({"text": removal.text, "language": removal.essay.language})
    quoted = (
        parsed.quote(parsed.units[unit])
        for remark in parsed.feedback
        if remark.kind == removal.kind
        for unit in remark.units
    )
    return any(not removal.about or quote in removal.about or removal.about in quote for quote in quoted)


def questioned(data: Path) -> Iterator[tuple[str, Document, tuple[str, ...]]]:
    """Essays, each with its corpus and the wordings of its question."""
    for corpus in ("persuade", "ja-learners"):
        by_topic = defaultdict(list)
        for record in source(data, corpus).values():
            by_topic[record["meta"]["topic"]].append(Document(record["text"]))
        for topic in sorted(by_topic.keys() & QUESTIONS):
            yield from ((corpus, essay, QUESTIONS[topic]) for essay in by_topic[topic][:ESSAYS_A_TOPIC])
    for essay in read_documents(OURS / "ja-essays" / "pupil-like.jsonl"):
        yield "pupil-like", Document(essay.text), (essay.meta["question"],)


def off_topic_rates(data: Path, parser: Parser) -> dict[str, list[bool]]:
    """Whether the remark is given, for essays with their own question and with another from their corpus."""
    essays, random, fired = list(questioned(data)), Random(0), defaultdict(list)
    for corpus, essay, wordings in essays:
        draft = draft_of(parser.read(essay))
        for name, question in zip(("own question", "in other words"), wordings, strict=False):
            fired[f"{corpus}, {name}"].append(is_off_topic(draft, question))
        others = [other[0] for own, _, other in essays if own == corpus and other != wordings]
        fired[f"{corpus}, another question"].append(is_off_topic(draft, random.choice(others)))
    return fired


def removal_rates(data: Path, parser: Parser) -> dict[str, list[bool]]:
    noticed = defaultdict(list)
    for language in ("en", "ja"):
        for essay in labelled(data, language, "aside-a"):
            for removal in removals(essay):
                noticed[f"{language}, {removal.kind}"].append(is_noticed(parser, removal))
    return noticed


def main() -> None:
    data, parser = data_and_parser(__doc__)
    for rates in (removal_rates, off_topic_rates):
        for name, outcomes in sorted(rates(data, parser).items()):
            print(f"{name:32} {sum(outcomes):3} of {len(outcomes):3}  {sum(outcomes) / len(outcomes):.0%}")


if __name__ == "__main__":
    main()
