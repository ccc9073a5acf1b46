import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nymgate_sidecar.model import FOLDER, cascade
from nymgate_sidecar.model.lexicon import is_distinctive
from nymgate_sidecar.spans import TAGGER_CATEGORIES
from nymgate_sidecar.tagger import Tagger
from tests.sidecar.marked import cases, mark, plain

PERSONAL = {"PERSON", "ADDRESS"}

PEOPLE = cases("""
    ⟦Ilse Varga⟧
    ⟦ilse varga⟧
    ⟦ILSE VARGA⟧
    Please email ⟦Priya Raman⟧ about the invoice.
    can you ask ⟦tomasz⟧ whether he got the parcel
    That is ⟦Amara Okafor⟧'s laptop.
    Dear Dr. ⟦Lindqvist⟧,⏎thank you for seeing me.
    ⟦Anna Weber⟧, ⟦Kenji Tanaka⟧ and ⟦Sean O'Brien⟧ are on call.
    🎉 Congratulations, ⟦Noor Haddad⟧!
    Claude, please write to ⟦Claude Dubois⟧.
    Mr ⟦Jenkins⟧ called about his pension.
    id,name,plan⏎7,⟦Mateo Castillo⟧,Pro⏎8,⟦Yuki Ishikawa⟧,Free
    {"customer": "⟦Henrik Nielsen⟧", "status": "Open"}
    Author: ⟦Leila Hashemi⟧⏎Date: Tue Mar 3
    Bitte schicken Sie die Rechnung an Frau ⟦Greta Zimmermann⟧.
    Peux-tu prévenir ⟦Camille Lefebvre⟧ du retard ?
    Ayer hablé con ⟦Diego Ortega Ruiz⟧ sobre el contrato.
    Ho già scritto a ⟦Giulia Lombardi⟧ per il rimborso.
    O contrato foi assinado por ⟦João da Silva⟧ ontem.
    Ik heb gisteren met ⟦Sanne van der Berg⟧ gebeld.
    Вчера ⟦Тарас Павлов⟧ не пришёл на встречу.
""")
ADDRESSES = cases("""
    ⟦742 Evergreen Terrace, Springfield, IL 62704⟧
    Send it to ⟦18 Orchard Road, Bristol BS8 2HF⟧ by Friday.
    i moved to ⟦51 maple avenue, apt 3, portland, or 97201⟧ last week
    Ship to:⏎⟦900 Harbor Blvd⏎Suite 12⏎Tampa, FL 33602⟧⏎⏎Thanks!
    Wir sind in die ⟦Goethestraße 14, 80336 München⟧ gezogen.
    Le colis doit aller au ⟦12 rue des Lilas, 69003 Lyon⟧.
    La factura va a ⟦Calle Serrano 45, 28001 Madrid⟧.
    Abito in ⟦Via Garibaldi 8, 20121 Milano⟧ da un anno.
    Moro na ⟦Rua das Flores 120, 4050-262 Porto⟧ desde maio.
    Stuur het naar ⟦Keizersgracht 44, 1015 CR Amsterdam⟧.
""")
NOBODY = cases("""
    What is the capital of France?
    Compare Microsoft and Siemens for our Berlin office.
    Will you mark this as done? It may take a while.
    Use the Bash tool, then Read, Grep and Glob.
    Our Django app publishes to Kafka and Redis, and Jenkins deploys it.
    You are Claude Code. Follow CLAUDE.md.⏎Co-Authored-By: Claude Sonnet
    09:14:02 INFO job 4410273 ts=1767225600017 app.py
    def parse_args(argv):⏎    return ArgumentParser(prog="memlen").parse(argv[1:])
    Tell PERSON_k3x9q2mf that the parcel is at ADDRESS_7hq2m4zd.
    Die Regierung hat am Montag einen neuen Haushalt beschlossen.
    Пожалуйста, перезапустите сервер и проверьте журнал.
    Спасибо, всё работает. Отправьте отчёт завтра.
    Παρακαλώ, στείλτε την αναφορά. Ευχαριστώ.
    请重新启动服务器并检查日志。
    additionalProperties
    max_tokens
""")
FILLER = "The quarterly figures were reviewed and nothing unusual came up. "


@pytest.fixture(scope="module")
def tagger():
    return Tagger()


@pytest.mark.parametrize(
    ("marked", "category"),
    [*((text, "PERSON") for text in PEOPLE), *((text, "ADDRESS") for text in ADDRESSES)],
)
def test_a_value_is_one_exact_span(tagger, marked, category):
    spans = tagger.tag(plain(marked), PERSONAL)
    assert mark(plain(marked), spans) == marked
    assert {span.category for span in spans} == {category}


@pytest.mark.parametrize("text", NOBODY)
def test_text_that_names_nobody_is_left_alone(tagger, text):
    assert mark(text, tagger.tag(text, PERSONAL)) == text


def test_only_the_categories_asked_for_are_reported(tagger):
    text = "Ilse Varga works for Siemens in Munich."

    def found(*categories):
        return [(text[s.start : s.end], s.category) for s in tagger.tag(text, categories)]

    everything = [("Ilse Varga", "PERSON"), ("Siemens", "ORGANIZATION"), ("Munich", "LOCATION")]
    assert found(*TAGGER_CATEGORIES) == everything
    assert found("LOCATION") == everything[2:]
    assert found("EMAIL") == []


def test_asking_for_places_finds_the_same_people(tagger):
    text = plain("\n".join(PEOPLE + ADDRESSES + NOBODY))
    strict = tagger.tag(text, TAGGER_CATEGORIES)
    assert [span for span in strict if span.category in PERSONAL] == tagger.tag(text, PERSONAL)


@pytest.mark.parametrize("shift", range(-5, 2))
def test_a_name_across_the_edge_of_a_window_is_whole(tagger, shift):
    marked = "so " * (2 * cascade.SKIM_WINDOW + shift) + "ask ⟦Ilse Varga⟧ today. " + FILLER
    assert mark(plain(marked), tagger.tag(plain(marked), PERSONAL)) == marked


def test_threads_and_earlier_texts_change_nothing(tagger):
    texts = [plain(text) for text in PEOPLE + ADDRESSES + NOBODY]
    expected = {text: tagger.tag(text, PERSONAL) for text in texts}
    shuffled = random.Random(0).choices(texts, k=300)
    fresh = Tagger()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda text: fresh.tag(text, PERSONAL), shuffled))
    assert results == [expected[text] for text in shuffled]


FRAGMENTS = st.sampled_from(["Ilse", " Varga", "12 Main St", "\r\n", "\t", " ", "\ud800", "\u0301"])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(FRAGMENTS | st.text(max_size=8), max_size=25).map("".join))
def test_spans_of_any_text_are_in_order_and_apart(tagger, text):
    edges = [edge for span in tagger.tag(text, TAGGER_CATEGORIES) for edge in span[:2]]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
    assert all(start < end for start, end in zip(edges[::2], edges[1::2], strict=True))


@settings(deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 299), max_size=200))
def test_windows_cover_every_row_once_and_stay_small(rows):
    windows = list(cascade.windows(sorted(rows), 300, margin=7))
    covered = [row for window in windows for row in window.core]
    assert covered == sorted(set(covered) | rows)
    assert all(len(window.rows) <= cascade.READ_WINDOW + 14 for window in windows)


@pytest.mark.parametrize("value", ["Will", "Mark", "may", "test", "Al", "Rechnung", "maison"])
def test_ordinary_and_short_values_are_not_distinctive(value):
    assert not is_distinctive(value)


@pytest.mark.parametrize("value", ["Varga", "michael", "Ana", "Will Smith", "hunter2!x"])
def test_other_values_are_distinctive(value):
    assert is_distinctive(value)


def test_a_name_that_is_also_a_word_is_masked_only_where_it_stands(tagger):
    spans = tagger.tag("Hi Mark, this is Ilse Varga.", PERSONAL)
    assert [(span.start, span.distinctive) for span in spans] == [(3, False), (17, True)]


def test_the_version_follows_the_model_and_its_thresholds(tagger, tmp_path, monkeypatch):
    for path in FOLDER.glob("*.*"):
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.setattr("nymgate_sidecar.tagger.FOLDER", tmp_path)
    assert Tagger().version == tagger.version
    thresholds = tmp_path / "findings.py"
    thresholds.unlink()
    thresholds.write_text("THRESHOLDS = {}")
    assert Tagger().version != tagger.version


def test_the_model_fits_in_40_mb():
    assert sum(path.stat().st_size for path in FOLDER.glob("*.*")) < 40_000_000
