"""Timings in one process, as JSON: python -m benchmarks.speed.library DIR MODEL|baseline|others"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import mlnparse
from benchmarks.speed.inputs import ROOT, batches, short_and_long

WINDOW = 510


def seconds(work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = perf_counter) -> float:
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def baseline(data: Path) -> dict[str, float]:
    return forward_pass(batches(data, "discourse") | batches(data, "roles"))


def forward_pass(groups: dict[str, list[str]], clock: Callable[[], float] = perf_counter) -> dict[str, float]:
    """A bare fp32 forward pass, a window a call, so with no padding. Tokenising is not counted."""
    import torch
    import transformers

    from mlnparse.encoders.description import DEFAULT_ENCODER

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        DEFAULT_ENCODER.name, revision=DEFAULT_ENCODER.revision
    )
    model = transformers.AutoModel.from_pretrained(
        DEFAULT_ENCODER.name, revision=DEFAULT_ENCODER.revision, add_pooling_layer=False
    )
    times = {}
    for name, texts in groups.items():
        windows = [
            torch.tensor([[0, *ids[start : start + WINDOW], 2]])
            for ids in tokenizer(texts, add_special_tokens=False).input_ids
            for start in range(0, len(ids), WINDOW)
        ]
        with torch.inference_mode():
            model(windows[0])
            times[name] = sum(seconds(lambda window=window: model(window), 1, clock) for window in windows)
    return times


def model_times(data: Path, name: str) -> dict[str, Any]:
    short, long = short_and_long(data, name)
    start = perf_counter()
    parser = mlnparse.load(name)
    parser(short[-1])
    times: dict[str, Any] = {"cold": perf_counter() - start}
    repeats = 3 if name.endswith("-fast") else 1
    for batch, texts in batches(data, name).items():
        parser(texts[-1])
        times[batch] = seconds(lambda texts=texts: list(parser.pipe(texts)), repeats)
    times["long"] = seconds(lambda: parser(long))
    if name.startswith("discourse"):
        times["stages"] = [stages(parser, short), stages(parser, [long])]
    return times


def stages(parser: mlnparse.Parser, texts: Iterable[str]) -> dict[str, float]:
    """The mean seconds a text in each stage of a discourse parse."""
    from mlnparse.pipeline.checks import prepared
    from mlnparse.pipeline.joint import infer
    from mlnparse.pipeline.task import ScoredDocument
    from mlnparse.tasks.discourse.tagging import tagger_stage, with_tagger
    from mlnparse.text.cues import sentence_cues
    from mlnparse.text.normalise import model_copy

    task, part, laps = parser.model.task, parser.pipeline(), {}
    settings = part.scorer.settings

    def lap(stage: str, work: Callable[..., Any], *arguments: Any) -> Any:
        start = perf_counter()
        result = work(*arguments)
        laps.setdefault(stage, []).append(perf_counter() - start)
        return result

    def words(document: mlnparse.Document) -> None:
        text, spans = model_copy(document)
        for start, end in spans:
            sentence_cues(text[start:end], document.language)

    for text in texts:
        document = lap("language", prepared, text, task)
        document = replace(document, units=lap("sentences", task.units, document, part, "cpu"))
        lap("words and cues", words, document)
        features = lap("pair features", part.features.extract, document, settings)
        laps["pair features"][-1] -= laps["words and cues"][-1]  # they are found again in there
        features = lap("encoder", part.scorer.encoded, features)
        scores = lap("pair scores", part.scorer.score, features)
        scored = ScoredDocument.of(document, features, scores, part.scorer.shape)
        if tagger_stage(document.language) in part.stages:
            scored = lap("tagger", with_tagger, scored, part, "cpu")
        scored = lap("structure type", task.with_stages, scored, part)
        scored = replace(scored, document=lap("solve", infer, task, part, scored))
        lap("score and feedback", task.grade, scored, parser.model.graders[document.language])
    return {stage: sum(times) / len(times) for stage, times in laps.items()}


def others(data: Path) -> dict[str, float]:
    """What the commands other than `parse` do, and each output format, through the library."""
    from mlnparse.batch import OUTPUT_FORMATS, open_writer

    parser = mlnparse.load("discourse-fast")
    gold = list(mlnparse.read_documents(ROOT / "data" / "ja-essays" / "dev.jsonl"))
    program = mlnparse.Program.load(ROOT / "examples" / "smokers.mln")
    evidence = program.read_evidence(ROOT / "examples" / "smokers.db")
    times = {
        "infer": seconds(lambda: program.solve(evidence), 3),
        "evaluate": seconds(lambda: mlnparse.evaluate(parser, gold).intervals()),
        "learn": seconds(lambda: mlnparse.learn(parser.program(), parser.examples(gold))),
        "calibrate": seconds(lambda: mlnparse.calibrate(parser, gold)),
        "train": seconds(lambda: mlnparse.train("discourse", gold)),
    }

    def write(format: str, path: Path) -> None:
        with open_writer(format, path) as writer:
            for document in parser.pipe(gold):
                writer.write(document)

    with tempfile.TemporaryDirectory() as folder:
        return times | {
            name: seconds(lambda name=name: write(name, Path(folder, name))) for name in OUTPUT_FORMATS
        }


if __name__ == "__main__":
    folder, what = Path(sys.argv[1]), sys.argv[2]
    timers = {"baseline": baseline, "others": others}
    print(json.dumps(timers[what](folder) if what in timers else model_times(folder, what)))
