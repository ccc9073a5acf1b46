import pytest

from nymgate_middleware.errors import GatewayError
from nymgate_middleware.redaction.policy import Policy, PolicyError
from nymgate_middleware.redaction.settings import InstanceRedaction, TenantRedaction
from tests.support.engine import Literals, identity, mask, redactor, shape_of


def masked(text, *found, who=None, **settings):
    return shape_of(mask(redactor(Literals(*found), **settings), text, who)[0])


def test_a_masked_category_cannot_be_restored():
    text, exchange = mask(redactor(Literals("Ana"), actions={"PERSON": "mask"}), "Hi Ana")

    assert text == "Hi [PERSON]"
    assert not exchange.vault.by_suffix


def test_a_blocked_category_wins_an_overlap_and_is_not_quoted():
    with pytest.raises(GatewayError) as refusal:
        masked(
            "Ana Bluebird", "Ana Bluebird", deny={"CODE": ["bluebird"]}, actions={"CODE": "block"}
        )

    assert refusal.value.code == "blocked_entity"
    assert "bluebird" not in str(refusal.value).lower()


def test_an_allowed_term_excuses_only_what_lies_inside_it():
    text = "ask Ada Lovelace, not Ada King"

    assert masked(text, "Ada Lovelace", "Ada King", allow=["ada lovelace", "Ada"]) == (
        "ask Ada Lovelace, not <PERSON>"
    )


@pytest.mark.parametrize(
    "spelling",
    ["Blue Café", "BLUE CAFÉ", "Blue Cafe\u0301", "Bl\u200bue Café", "Ｂｌｕｅ Café", "Blue\nCafé"],
)
def test_a_denied_term_is_masked_however_it_is_spelled(spelling):
    assert (
        masked(f"ß {spelling}, Blue Cafés", deny={"CODE": ["Blue Café"]}) == "ß <CODE>, Blue Cafés"
    )


def test_a_denied_term_is_found_in_a_script_without_spaces():
    assert masked("这是青鸟项目", deny={"CODE": ["青鸟"]}) == "这是<CODE>项目"


def test_a_hundred_thousand_terms_are_all_found():
    terms = [f"client-{number}" for number in range(100_000)]

    assert (
        masked("client-99999, client-100000", deny={"CLIENT": terms}) == "<CLIENT>, client-100000"
    )


def test_a_pattern_sees_through_invisible_and_wide_characters():
    assert masked("é E-１２\u200b34.", patterns={"STAFF_ID": [r"E-\d{4}"]}) == "é <STAFF_ID>."


def test_a_pattern_that_would_backtrack_for_ever_finishes():
    assert masked("a" * 5000 + "!", patterns={"RUN": ["(a+)+$"]}) == "a" * 5000 + "!"


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"patterns": {"X": ["(?<=a)b"]}}, "redaction.patterns.X"),
        ({"categories": ["EMAILS"]}, "redaction.categories"),
        ({"actions": {"NAME": "block"}}, "redaction.actions"),
        ({"profile": "off", "deny": {"X": ["a"]}}, "redaction.profile"),
    ],
)
def test_a_mistake_names_its_setting(settings, named):
    with pytest.raises(PolicyError) as error:
        Policy(InstanceRedaction(**settings))

    assert error.value.setting == named


LOOSER = [{"profile": "off"}, {"categories": ["EMAIL"]}, {"actions": {"PERSON": "pseudonymise"}}]


@pytest.mark.parametrize("settings", LOOSER)
def test_a_tenant_cannot_be_made_looser(settings):
    policy = Policy(InstanceRedaction(actions={"PERSON": "mask"}))

    with pytest.raises(PolicyError, match="looser"):
        policy.check_stricter(TenantRedaction(**settings))


@pytest.mark.parametrize("settings", LOOSER)
def test_a_tenant_follows_an_instance_that_became_stricter(settings):
    policy = Policy(InstanceRedaction(actions={"PERSON": "mask"}))

    tenants = policy.for_tenant(TenantRedaction(**settings))

    assert (tenants.categories, tenants.action("PERSON")) == (policy.categories, "mask")


def test_a_tenant_may_redact_where_the_instance_does_not():
    engine = redactor(Literals("Ana"), profile="off")

    assert engine.begin(identity("lax")) is None
    assert shape_of(mask(engine, "Ana", identity(profile="standard"))[0]) == "<PERSON>"
