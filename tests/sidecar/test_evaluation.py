from nymgate_sidecar.evaluation import Example, Label, Miss, evaluate
from nymgate_sidecar.spans import Span


def test_recall_needs_every_letter_and_over_redaction_counts_only_unlabelled_ones():
    text = "Ann Lee, 12-34 Weiß in Rome too"
    labels = [
        Label(0, 7, "PERSON"),
        Label(9, 14, "SSN"),
        Label(15, 19, "PERSON"),
        Label(23, 27, "LOCATION"),
    ]
    spans = [Span(0, 3, "PERSON"), Span(9, 11, "PHONE"), Span(12, 27, "PERSON")]

    def detect(texts):
        assert {len(each) for each in texts} == {len(text)}
        return [spans if each == text else [] for each in texts]

    report = evaluate([Example(text, labels, "de", "a:1")], detect, {"PERSON", "GOVID"})
    assert (report.total.recall, report.total.over_redaction) == (2 / 3, 2 / 5)
    assert report.categories["GOVID"].recall == 1
    assert report.categories["PERSON"].over_redaction == 2 / 5
    assert report.casings["lower case"].recall == 0
    assert report.languages == {"de": report.total}
    assert report.misses == [Miss("a:1", "PERSON", "Ann Lee")]
    assert report.unscored_labels == {"LOCATION": 1}
