from nymgate_sidecar.batch import Batch, PieceCache

EMAIL = frozenset({"EMAIL"})
TEXTS = ["".join(f"Row {n} is for user{n}@example.com. " for n in range(1_000)), "", "a@b.example"]


class Counting:
    def __init__(self, detector):
        self.detector = detector
        self.scans = 0

    def scan(self, window, categories):
        self.scans += 1
        return self.detector.scan(window, categories)


def run(batch, steps=None):
    for step in list(batch.steps())[:steps]:
        step.run()
    return batch.spans()


def test_a_retry_scans_only_what_the_first_try_left(detector):
    whole, resumed = Counting(detector), Counting(detector)
    run(Batch(PieceCache(whole), "a", TEXTS, EMAIL))
    cache = PieceCache(resumed)
    run(Batch(cache, "a", TEXTS, EMAIL), steps=4)
    assert run(Batch(cache, "a", TEXTS, EMAIL)) == detector.detect(TEXTS, EMAIL)
    assert resumed.scans == whole.scans > 4


def test_nothing_is_shared_between_tenants_or_sets_of_categories(detector):
    counting = Counting(detector)
    cache = PieceCache(counting)
    assert run(Batch(cache, "a", ["a@b.example"], EMAIL)) != [[]]
    assert run(Batch(cache, "b", ["a@b.example"], EMAIL)) != [[]]
    assert run(Batch(cache, "a", ["a@b.example"], frozenset({"IP"}))) == [[]]
    assert counting.scans == 3
