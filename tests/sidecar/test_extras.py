import pytest
import spacy
from presidio_analyzer import PatternRecognizer

from nymgate_sidecar.detector import Detector
from nymgate_sidecar.extras import BadExtra, PresidioRecognizers

YAML = r"""
recognizers:
  - name: badges
    supported_language: en
    supported_entity: BADGE
    context: [badge]
    patterns:
      - {name: number, regex: 'B-\d{4}', score: 0.1}
"""
SHIPS = PatternRecognizer("SHIP", deny_list=["Nautilus"])


def found(detector, text, categories):
    [spans] = detector.detect([text], categories)
    return [(text[span.start : span.end], span.category) for span in spans]


def test_a_spacy_pipeline_adds_its_entities_under_our_names_or_its_own(tmp_path, detector):
    nlp = spacy.blank("en")
    patterns = [{"label": "PER", "pattern": "the baker"}, {"label": "Project", "pattern": "Moon"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(tmp_path)
    extended = Detector(spacy_pipelines=[str(tmp_path)])
    text = "we told the baker about project Moon"
    for _ in range(3):
        assert found(extended, text, {"PROJECT"}) == [("Moon", "PROJECT")]
        assert ("the baker", "PERSON") in found(extended, text, {"PERSON"})
    assert extended.version != detector.version


def test_recognisers_come_by_name_by_import_or_from_yaml(tmp_path):
    path = tmp_path / "badges.yaml"
    path.write_text(YAML)
    extended = Detector(
        recognizers=["MacAddressRecognizer", "tests.sidecar.test_extras:SHIPS", str(path)]
    )
    text = "B-1111 is a room on the Nautilus, with 00:1a:2b:3c:4d:5e. My badge is B-2222."
    assert found(extended, text, {"SHIP", "MAC_ADDRESS", "BADGE"}) == [
        ("Nautilus", "SHIP"),
        ("00:1a:2b:3c:4d:5e", "MAC_ADDRESS"),
        ("B-2222", "BADGE"),
    ]
    assert found(extended, text, {"EMAIL"}) == []


def test_editing_a_recogniser_changes_its_fingerprint(tmp_path):
    path = tmp_path / "badges.yaml"
    fingerprints = set()
    for text in (YAML, YAML, YAML.replace("{4}", "{5}")):
        path.write_text(text)
        fingerprints.add(PresidioRecognizers(str(path)).fingerprint)
    assert len(fingerprints) == 2


@pytest.mark.parametrize("name", ["Absent", "absent.yaml", "absent:Thing", "json:JSONDecoder"])
def test_a_bad_recogniser_is_named(name):
    with pytest.raises(BadExtra, match=name):
        PresidioRecognizers(name)
