"""Our detector beside stock Presidio: `python -m benchmarks.detector FILE... --presidio FOLDER`.

Each FILE is labelled JSON Lines, as `nymgate eval` reads. FOLDER is spaCy's `en_core_web_lg`.
"""

import argparse
import importlib.util
import json
import random
import time
from pathlib import Path

from openai.types import chat, responses
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from pydantic import BaseModel

from benchmarks.harness.measuring import print_table
from nymgate_sidecar.detector import Detector
from nymgate_sidecar.evaluation import AS_WRITTEN, Score, evaluate, read_examples
from nymgate_sidecar.spans import Span

KB = 1000
STANDARD = {"PERSON", "ADDRESS", "EMAIL", "PHONE", "CARD", "IBAN", "GOVID", "IP", "SECRET"}
# Presidio knows no street addresses, so its places stand in for them.
PRESIDIO_ENTITIES = [
    *("PERSON", "LOCATION", "EMAIL_ADDRESS", "PHONE_NUMBER"),
    *("CREDIT_CARD", "IBAN_CODE", "US_SSN", "IP_ADDRESS"),
]
CASINGS = (AS_WRITTEN, "lower case", "upper case")
# None of these is among the training data.
LIBRARIES = ("starlette", "sqlalchemy", "httpx", "aiohttp", "openai", "anthropic", "rich", "yaml")
SAMPLE_PIECES = 100


def ours():
    detector = Detector()
    return lambda texts: detector.detect(texts, STANDARD)


def stock_presidio(folder):
    engine = SpacyNlpEngine([{"lang_code": "en", "model_name": str(folder)}])
    engine.load()
    analyzer = AnalyzerEngine(nlp_engine=engine)

    def detect(text):
        results = analyzer.analyze(text, "en", PRESIDIO_ENTITIES)
        return [Span(result.start, result.end, result.entity_type) for result in results]

    return lambda texts: list(map(detect, texts))


def percent(share, digits=1):
    return "" if share is None else f"{share * 100:.{digits}f}"


def accuracy_row(source, name, scores):
    written, lower, _ = scores
    recalls = (percent(score.recall) for score in scores)
    over = percent(written.over_redaction, 2), percent(lower.over_redaction, 2)
    return source, name, str(written.identifiers), *recalls, *over


def accuracy(files, detectors):
    rows = []
    totals = {name: [Score() for _ in CASINGS] for name in detectors}
    for source, examples in files.items():
        for name, detect in detectors.items():
            report = evaluate(examples, detect, STANDARD)
            scores = [report.casings[casing] for casing in CASINGS]
            rows.append(accuracy_row(source, name, scores))
            for total, score in zip(totals[name], scores, strict=True):
                total.add(score)
    rows += [accuracy_row("all", name, scores) for name, scores in totals.items()]
    columns = ("Text", "Detector", "Identifiers", "Recall", "lower-cased", "upper-cased")
    print_table("In percent", (*columns, "Over-redaction", "lower-cased"), rows)


def pieces(text, size):
    return [text[start : start + size] for start in range(0, len(text), size)]


def run_in_turns(texts, detectors):
    """Each detector's findings and CPU seconds. Taking turns evens out the machine's other load."""
    findings, seconds = dict.fromkeys(detectors, 0), dict.fromkeys(detectors, 0.0)
    for start in range(0, len(texts), 20):
        for name, detect in detectors.items():
            before = time.process_time()
            findings[name] += sum(map(len, detect(texts[start : start + 20])))
            seconds[name] += time.process_time() - before
    return findings, seconds


def speed_cells(texts, seconds):
    size = sum(map(len, texts)) / KB
    cells = [f"{size / spent:.0f}" for spent in seconds.values()]
    return *cells, f"{max(seconds.values()) / seconds['ours']:.1f}x"


def speed(files, detectors):
    rows = []
    for source, examples in files.items():
        texts = pieces("\n".join(example.text for example in examples), KB)
        rows.append((source, *speed_cells(texts, run_in_turns(texts, detectors)[1])))
    print_table("KB per CPU-second, on texts of 1 KB", ("Text", *detectors, "Ratio"), rows)


def library_files(library, pattern):
    folder = Path(importlib.util.find_spec(library).origin).parent
    return [path.read_text("utf-8") for path in sorted(folder.rglob(pattern))]


def machine_text(logs):
    """Text that names next to nobody, so that every finding counts as a false alarm."""
    models = [
        model
        for module in (chat, responses)
        for model in map(module.__getattribute__, dir(module))
        if isinstance(model, type) and issubclass(model, BaseModel)
    ]
    return {
        "Python": [text for library in LIBRARIES for text in library_files(library, "*.py")],
        "JSON schemas": [json.dumps(model.model_json_schema()) for model in models[::5]],
        "agent prompts": library_files("agents", "*.md"),
        "logs": [path.read_text(errors="replace") for path in logs],
    }


def false_alarms(logs, detectors):
    rows = []
    for kind, files in machine_text(logs).items():
        texts = [piece for text in files for piece in pieces(text, 4 * KB)]
        if texts := random.Random(0).sample(texts, min(SAMPLE_PIECES, len(texts))):
            findings, seconds = run_in_turns(texts, detectors)
            size = sum(map(len, texts)) / KB
            rates = (f"{count / size:.3f}" for count in findings.values())
            rows.append((kind, f"{size:.0f}", *rates, *speed_cells(texts, seconds)))
    columns = ("Text", "KB", *detectors, *(f"{name}, KB/s" for name in detectors), "Ratio")
    print_table("False alarms per KB", columns, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--presidio", type=Path, metavar="FOLDER")
    parser.add_argument("--logs", nargs="*", type=Path, default=Path("/var/log").glob("*.log"))
    arguments = parser.parse_args()
    detectors = {"ours": ours()}
    if arguments.presidio:
        detectors["Presidio"] = stock_presidio(arguments.presidio)
    for detect in detectors.values():
        detect(["Warm up on Ilse Varga, ilse@example.com, +44 20 7946 0958."])
    files = {path.stem: list(read_examples(path)) for path in arguments.files}
    # First, while the detector has seen none of these words.
    speed(files, detectors)
    accuracy(files, detectors)
    false_alarms(sorted(arguments.logs), detectors)


if __name__ == "__main__":
    main()
