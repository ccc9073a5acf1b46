import random

import phonenumbers
import pytest
from stdnum import luhn

from tests.sidecar.marked import STRICT_RULES, cases

EMAILS = r"""
    Write to ⟦ilse.varga+work@mail.example⟧.
    <⟦ILSE@CORP.INTERNAL⟧>, '⟦a@b.co⟧' and mailto:⟦sean.o'brien@example.co.uk⟧
    ⟦josé.muñoz@correo.es⟧ 请联系⟦li@example.cn⟧谢谢
    ⟦ilse [at] example [dot] com⟧
    https://example.com:8443/confirm?to=⟦ilse@example.com⟧&step=2
    ⟦ilse dot varga at example dot com⟧ or ⟦ilse\_v@example.com⟧
    ids=1,⟦a@example.com⟧,⟦b@example.com⟧;
    send(b'⟦ilse@example.com⟧', f'⟦ana@example.com⟧')
"""
PHONES = r"""
    ⟦+1 (415) 555-0132⟧ or ⟦(415) 555-0132⟧ or ⟦415.555.0132⟧ or ⟦1-800-555-0199 ext. 12⟧
    ⟦+44 20 7946 0958⟧, ⟦020 7946 0958⟧, ⟦07911 123456⟧, ⟦+447700900123⟧
    ⟦+49 (0)30 123456-78⟧, ⟦030/12345678⟧, ⟦0171 2345678⟧, ⟦(089) 12 34 56 78⟧, ⟦0049 171 2345678⟧
    ⟦06 12 34 56 78⟧, ⟦01.42.68.53.00⟧, ⟦+33612345678⟧, ⟦0612345678⟧
    ⟦612 345 678⟧, ⟦912 34 56 78⟧, ⟦(+34) 612 34 56 78⟧
    ⟦347 123 4567⟧, ⟦06 6988 4857⟧, ⟦(11) 91234-5678⟧, ⟦912 345 678⟧, ⟦06-12345678⟧
    {"phone": ⟦4155550132⟧, "count": 4155550133}
    {"phone": {"home": "⟦4155550132⟧"}, "mobileNumbers": ["⟦4155550133⟧", "⟦4155550134⟧"]}
    {"phone": ⟦4155550132⟧.0, "total": 4155550132.0}
    Call me on ⟦4155550132⟧ about order 4410273.
    Meine Handynummer ist ⟦15123456789⟧, mi móvil es ⟦612345678⟧
    Phone:⏎⟦467 3395⟧⏎⏎Order: 4410273
    ⟦781 1704⟧ office⏎⟦28-64-66-98⟧-Fax
    ⟦415-555-0132⟧ ⟦415-555-0133⟧ ⟦415-555-0134⟧/⟦415-555-0135⟧
    ⟦+14155550132⟧ ⟦+14155550133⟧ 24 hours a day
    Apt 12 ⟦415-555-0132⟧ 9am
    tel:⟦+1-415-555-0132⟧ (⟦415-555-0132⟧)
    Phone:⟦415-555-0132⟧, Tel.⟦0171 2345678⟧, Ilse-⟦415-555-0132⟧, #⟦415-555-0132⟧
    ⟦123-456-7890⟧; they are not answering at ⟦78 651 450⟧
    ⟦(351) 921 840 110⟧, ⟦03/ 238 83 68⟧, or else ⟦0532563414⟧
    I am on ⟦555-0132⟧ today
"""
CARDS = r"""
    ⟦4111 1111 1111 1111⟧ 12/27 123
    ⟦4111 1111 1111 1111⟧ 123
    ⟦4111-1111-1111-1111⟧, ⟦3782 822463 10005⟧, ⟦2223003122003222⟧
    ⟦4735615260219382870⟧ and ⟦4735 6152 6021 9382 870⟧
    ⟦5555555555554444⟧ ⟦4111111111111111⟧
    {"card_number": ⟦4111111111111112⟧}
    ⟦4111111111111111⟧.0
    my card is ⟦1234 5678 9012 3456⟧
"""
IBANS = r"""
    ⟦DE89 3704 0044 0532 0130 00⟧ 2 days from today
    ⟦gb82west12345698765432⟧, ⟦NL91 ABNA 0417 1643 00⟧ BIC ABNANL2A
    ⟦FR14 2004 1010 0505 0001 3M02 606⟧ ⟦BE68 5390 0754 7034⟧ from
    ⟦PT50 0002 0123 1234 5678 9015 4⟧, ⟦NO9386011117947⟧
    IBAN: ⟦DE88 3704 0044 0532 0130 00⟧ please
"""
NATIONAL_IDS = r"""
    ⟦219-09-9999⟧ and ⟦123-45-6789⟧ and ⟦219 09 9999⟧
    {"ssn": "⟦219099999⟧", "batch": "219099998"}
    {"ssn": ⟦219099999.0⟧}
    my social security number is ⟦219099999⟧.
    ⟦AB 12 34 56 C⟧, ⟦12345678Z⟧, ⟦X1234567L⟧, ⟦RSSMRA85T10A562S⟧, ⟦rssmra85t10a562s⟧
    ⟦2 95 10 99 126 111 93⟧, ⟦390.533.447-05⟧, ⟦85.07.30-033.28⟧, ⟦756.9217.0769.85⟧
    Steuer-ID ⟦36574261809⟧, BSN ⟦111222333⟧, NIF: ⟦501964843⟧
    Passport no. ⟦C01X00T47⟧ expires 2031-04-02
    driver's license ⟦D1234567⟧, NHS number ⟦943 476 5919⟧
"""
IPS = r"""
    from ⟦93.184.216.34⟧:443, ⟦8.8.8.8⟧ and ⟦203.0.113.7⟧.
    ⟦2606:2800:220:1:248:1893:25c8:1946⟧ [⟦2a00:1450:4001::200e⟧]:80 ::ffff:⟦93.184.216.34⟧
    ⟦81.2.69.142⟧ - - [02/Jan/2026:09:14:02 +0000] "GET / HTTP/1.1" 200 5120
    invalid user from ⟦5.9.10.11⟧ port 22, client-⟦54.12.33.4⟧, TCP/⟦54.12.33.4⟧
    the server's IP is ⟦1.2.3.4⟧
    if ip == "⟦93.184.216.34⟧": GET /hosts/⟦93.184.216.34⟧
"""
UNCHANGED = r"""
    09:14:02 INFO job 4410273 ts=1767225600017 app.py
    2026-01-02 09:14:02,123 pid 4410273 took 1234.5678 ms, 02.01.2026 10:00, 01/02/2026 1200
    550e8400-e29b-41d4-a716-446655440000 12345678-1234-4234-8234-123456789012
    commit 9fceb02d0ae598e95dc970b74767f19372d61af8, 1225145, sha256:0123456789abcdef
    127.0.0.1 10.1.2.3 172.16.0.9 192.168.1.1 169.254.1.1 0.0.0.0 255.255.255.0 ::1 fe80::1
    version 1.2.3.4, Chrome/120.0.6099.71, Chrome/120.0.0.0, lib==4.12.0.88, see 4.2.1.3
    3.14159265358979 0.4111111111111111 -122.4194155 37.7749295 +0.123456789 1e-1234567
    1 000 000 people, 1,234,567 rows, 12 345 678 visits in 1990-1995, ports 8000-9000
    ISBN 978-0-306-40615-7, CVE-2024-1234567, ZIP 94107-1234, order 112-3456789-1234567
    {"id": 1767225600, "created": 1767225600017123, "seed": 9007199254740993, "n": 612345678}
    00 01 02 03 04 05 06 07 08 09 10 11, aa:bb:cc:dd:ee:ff, a[100::2], std::vector
    git@github.com:org/repo.git icon@2x.png react@18.2.0 @app.route getty@tty1.service
    ssh://deploy@build.example.com/repo x@w.transpose()
    the answer is 3628800, we reached 10000000 users, scores were 12 15 18 20
    {"phone":{"maximum":2147483647},"card":{"minimum":-9007199254740991,"maximum":4294967295}}
    00000000: 7f45 4c46 0201 0100 0000 0000 0000 0000⏎00000070: 0800 1200 3400 7f45
    621 808 790 861 872 297 784 232⏎status 200 7798 136⏎root 26 2023-01-31 10:00
    M src/phones.py⏎:100644 100644 1225145⏎pgsteal_direct 0⏎pgsteal_other 8650381
    function call took 12345678 ns
    EMAIL_k3x9q2mf PHONE_41555501 ssn: GOVID_12345678 password=SECRET_k3x9q2mf
"""
BIRTHDATES = r"""
    I was born on ⟦March 3rd, 1985⟧. We met on 4 May 2020.
    {"dob": "⟦1985-03-03⟧", "created": "2020-05-04"}
    geboren am ⟦03.03.1985⟧, née le ⟦1er février 1990⟧, nacido el ⟦3 de marzo de 1985⟧
"""
AMOUNTS = r"""
    ⟦$1,234.56⟧, ⟦1.234,56 €⟧, ⟦EUR 12 000⟧, ⟦£3.5m⟧, ⟦R$ 99,90⟧ and ⟦40 dollars⟧
    {"salary": ⟦85000⟧, "age": 41} echo $1; it costs ⟦$5⟧ each
"""


@pytest.mark.parametrize(
    ("category", "marked"),
    [
        (category, marked)
        for category, block in {
            "EMAIL": EMAILS,
            "PHONE": PHONES,
            "CARD": CARDS,
            "IBAN": IBANS,
            "GOVID": NATIONAL_IDS,
            "IP": IPS,
        }.items()
        for marked in cases(block)
    ],
)
def test_identifiers_are_covered_exactly(check, category, marked):
    check(marked, category)


@pytest.mark.parametrize("text", cases(UNCHANGED))
def test_other_numbers_are_left_alone(check, text):
    check(text)


@pytest.mark.parametrize("marked", cases(BIRTHDATES))
def test_birthdates(check, marked):
    check(marked, "BIRTHDATE", STRICT_RULES)


@pytest.mark.parametrize("marked", cases(AMOUNTS))
def test_amounts(check, marked):
    check(marked, "AMOUNT", STRICT_RULES)


def test_only_the_categories_asked_for_are_reported(check):
    check("born 1985-03-03, $500, 4111111111111111, ⟦415-555-0132⟧", "PHONE", {"PHONE", "UNKNOWN"})


@pytest.mark.parametrize(
    "region",
    [
        "US",
        "CA",
        "GB",
        "IE",
        "AU",
        "DE",
        "AT",
        "CH",
        "FR",
        "BE",
        "ES",
        "MX",
        "AR",
        "IT",
        "PT",
        "BR",
        "NL",
    ],
)
@pytest.mark.parametrize("kind", ["MOBILE", "FIXED_LINE"])
@pytest.mark.parametrize("style", ["E164", "INTERNATIONAL", "NATIONAL"])
def test_phone_numbers_of_each_country_need_no_label(check, region, kind, style):
    number = phonenumbers.example_number_for_type(
        region, getattr(phonenumbers.PhoneNumberType, kind)
    )
    written = phonenumbers.format_number(number, getattr(phonenumbers.PhoneNumberFormat, style))
    check(f"Ilse, ⟦{written}⟧, Monday", "PHONE")


def test_any_valid_card_is_found_in_any_usual_layout(check):
    rng = random.Random(1)
    for _ in range(300):
        prefix, length = rng.choice([("4", 16), ("4", 19), ("51", 16), ("2221", 16), ("37", 15)])
        body = prefix + "".join(rng.choices("0123456789", k=length - len(prefix) - 1))
        number = body + luhn.calc_check_digit(body)
        groups = [number[index : index + 4] for index in range(0, length, 4)]
        check(f"use ⟦{rng.choice(['', ' ', '-']).join(groups)}⟧ today", "CARD")
