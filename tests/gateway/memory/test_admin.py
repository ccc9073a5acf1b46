"""Listing, searching, exporting, pruning and erasing."""

from tests.support.memory import ON, Person
from tests.support.process import eventually


def texts(entries):
    return [entry["text"] for entry in entries]


def test_sessions_are_listed_by_page_and_erased_with_what_was_said_in_them(ana):
    for session in ("one", "two", "three"):
        ana.say(f"Parcel {session} is late.", session, f"Sorry about {session}.")
    ana.note("Parcels go to the side door.")
    first = ana.admin("GET", "/sessions", limit=2).json()
    rest = ana.listed("/sessions", after=first["data"][-1]["id"])
    assert first["has_more"] and len(rest) == 1

    [two] = ana.listed("/sessions", session="two")
    assert (two["user"], two["key_name"], two["turn_count"]) == (ana.user, "test", 2)
    assert ana.admin("DELETE", f"/sessions/{two['id']}").status_code == 204
    assert ana.admin("DELETE", f"/sessions/{two['id']}").status_code == 404
    assert len(ana.listed()) == 5 and "two" not in " ".join(ana.search("parcel two"))

    ana.admin("DELETE", "/sessions", user=ana.user).raise_for_status()
    assert ana.listed("/sessions") == []
    assert texts(ana.listed()) == ["Parcels go to the side door."]


def test_another_tenants_ids_are_missing(ana):
    ana.say("The lift is broken.", "one")
    other = ana.but(caller=ana.caller.gateway.caller())
    for path in ("/sessions", "/memory"):
        assert other.admin("DELETE", f"{path}/{ana.listed(path)[0]['id']}").status_code == 404
    assert len(ana.listed()) == 2


def test_a_deleted_entry_is_not_recalled_from_the_recent_turns_either(ana):
    ana.say("The alarm code word is tulip.", "one")
    said = next(entry for entry in ana.listed() if entry["role"] == "user")
    assert ana.admin("DELETE", f"/memory/{said['id']}").status_code == 204
    assert "tulip" not in ana.say("What is the alarm code word?", "one").prompt


def test_a_misspelt_or_empty_filter_erases_nothing(ana):
    ana.note("Keep this.")
    for path in ("/memory", "/sessions"):
        assert ana.admin("DELETE", path, usr="bo").status_code == 400
        assert ana.admin("DELETE", path, user="").status_code == 400
    assert len(ana.listed()) == 1


def test_an_entry_that_is_not_shared_stays_in_its_session(ana):
    ana.note("The draft is overdue.", session="one", shared=False)
    assert "overdue" not in ana.say("How is the draft?", "two").prompt
    assert "overdue" in ana.say("How is the draft?", "one").prompt


def test_what_a_user_asks_to_have_remembered_does_not_expire(ana):
    ana.say("Remember that I take oat milk.", "one")
    [entry] = ana.listed(kind="long_term")
    assert (entry["importance"], entry["expires_at"]) == (0.9, None)


def test_the_export_holds_every_tier_of_one_user(ana):
    ana.say("I collect stamps.", "one", "How nice.")
    ana.note("Prefers short answers.")
    ana.but(user="bo").say("I collect coins.", "one")
    export = ana.admin("GET", "/memory/export", user=ana.user).json()
    assert texts(export["entries"]) == ["I collect stamps.", "How nice.", "Prefers short answers."]
    assert [texts(s["turns"]) for s in export["sessions"]] == [["I collect stamps.", "How nice."]]


def test_pruning_takes_only_what_meets_every_condition(ana):
    ana.note("Minor, about food.", importance=0.1, tags=["Food"])
    ana.note("Major, about food.", importance=0.9, tags=["food"])
    ana.note("Minor, about work.", importance=0.1, tags=["work"])
    assert len(ana.listed(tag="FOOD")) == 2

    def prune(**conditions):
        return ana.admin("POST", "/memory/prune", conditions).json()["pruned"]

    assert prune() == prune(user=ana.user) == prune(older_than_days=1) == 0
    assert prune(tag="food", below_importance=0.5) == 1
    assert ana.search("minor food")[0] != "Minor, about food." and len(ana.listed()) == 2


def test_limits_and_expiries_hold(backend, provider):
    memory = {**ON["memory"], "max_entries": 3, "conversation_days": 4 / 86_400}
    sessions = {"ttl_seconds": 4, "max_turns": 2}
    [gateway] = backend.start({**ON, "memory": memory, "sessions": sessions}, replicas=1)
    ana = Person(gateway.caller(), provider)
    for text, importance in (("A", 0.9), ("B", 0.1), ("C", 0.5), ("D", 0.5), ("D", 0.6)):
        ana.note(text, importance=importance)
    assert texts(ana.listed()) == ["A", "C", "D"]

    bo = ana.but(user="bo")
    bo.say("The kettle leaks.", "one")
    bo.say("The toaster smokes.", "one")
    assert bo.listed("/sessions")[0]["turn_count"] == 2
    eventually(lambda: bo.listed("/sessions") == bo.listed(user="bo") == [])
    assert bo.say("Is the toaster fixed?", "one").prompt == "Is the toaster fixed?"
