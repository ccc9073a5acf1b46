import pytest

from nymgate_sidecar import rules
from nymgate_sidecar.spans import TAGGER_CATEGORIES, merge
from tests.sidecar.marked import STANDARD_RULES, cases, mark, plain

BY_KEY = """
    {"first_name": "⟦Will⟧", "lastName": "⟦Power⟧", "plan": "Gold"}
    {'billing_address': '⟦4 Mill Lane⟧', 'address_line2': '⟦Flat 3⟧', 'city': '⟦Bath⟧'}
    Nachname: ⟦Klein⟧⏎Vorname: ⟦Ernst⟧
    first_name: str⏎last_name: Optional[str]⏎full_name: the name to show
    {"full_name": "octo/repo", "first_name": "First name", "last_name": "{last}"}
    id,first_name,plan⏎1,⟦Will⟧,Gold⏎2,"⟦May⟧",Free
"""
BY_COLUMN = """
    Fix this:⏎id,phone,ssn,password⏎4410273,⟦4155550132⟧,⟦219099999⟧,⟦swordfish⟧⏎4410274,,n/a,
    id;Telefon;Notiz⏎4410273;"⟦15123456789⟧";"a;⏎b"⏎⏎4410274;⟦15123456780⟧;⏎⏎password;id;n⏎⟦swordfish⟧;4410275;1
    id,password,⏎4410273,⟦swordfish⟧,
    | User | Password |⏎|---|---|⏎| app | ⟦swordfish⟧ |⏎| ops | ⟦letmein⟧ |
    name, phone⏎Ilse, ⟦4155550132⟧
    Ilse,⟦ilse@example.com⟧,⟦4155550132⟧
    INSERT INTO u (id, at, password) VALUES (4410273, now(), '⟦swordfish⟧'), (2, 'a,b', NULL);
    test,pass,fail⏎login,120,300
"""


@pytest.mark.parametrize("marked", cases(BY_KEY))
def test_names_and_addresses_are_known_by_their_key(marked):
    text = plain(marked)
    assert mark(text, merge(rules.find(text, set(TAGGER_CATEGORIES)))) == marked


@pytest.mark.parametrize("marked", cases(BY_COLUMN))
def test_cells_are_known_by_their_column(check, marked):
    check(marked)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_header_holds_for_every_piece_of_a_long_table(check, line_end):
    rows = [f"{7_000_000 + row},⟦{4155550000 + row}⟧,⟦{219090000 + row}⟧" for row in range(2_000)]
    check(line_end.join(["My export:", "id,phone,ssn", *rows]), categories=STANDARD_RULES)
