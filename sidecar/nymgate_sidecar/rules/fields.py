"""Names and addresses known by their key, which the tagger could miss: {"first_name": "Will"}."""

import re
from collections.abc import Iterator

from nymgate_sidecar.rules.values import is_distinctive, is_placeholder
from nymgate_sidecar.spans import Span

_KEYS = {
    "PERSON": """
        firstname lastname middlename givenname familyname surname forename maidenname fullname
        legalname customername patientname employeename contactname cardholder cardholdername
        accountholder vorname nachname familienname geburtsname prénom prenom nomdefamille
        nomcomplet apellido apellidos nombrecompleto cognome nomecompleto sobrenome apelido
        voornaam achternaam
    """,
    "ADDRESS": """
        street streetaddress streetname addressline homeaddress billingaddress shippingaddress
        mailingaddress postaladdress deliveryaddress strasse straße anschrift rue calle domicilio
        indirizzo morada endereço logradouro straat
    """,
    "LOCATION": """
        city town birthplace placeofbirth postcode postalcode zipcode plz stadt wohnort geburtsort
        ville ciudad città cidade woonplaats
    """,
    "ORGANIZATION": """
        company companyname employer firma arbeitgeber entreprise employeur empresa azienda bedrijf
        werkgever
    """,
}
_CATEGORIES = {key: category for category, keys in _KEYS.items() for key in keys.split()}
_VALUE = re.compile(r""": ?(?:"([^"\n]{1,120})"|'([^'\n]{1,120})'|(?<= )([^\n"']{1,80})$)""", re.M)
_KEY_BACKWARDS = re.compile(r"""["']?([\w .-]{3,32})""")
_KEY_WORD = re.compile(r"[A-Z]?[a-zß-ÿ]+|[A-Z]+")
# No brackets or operators, which would make it code.
_WRITTEN_OUT = re.compile(r"[^\W_](?:[^\W_]|[ ,.'’&#/ºª°-])*")
_FORM_ENTRY = re.compile(r"(?:[A-ZÀ-Þ0-9][^\s,.]*(?:[,.]? |$)){1,5}")


def find(text: str) -> Iterator[Span]:
    for match in _VALUE.finditer(text):
        key = _KEY_BACKWARDS.match(text[max(0, match.start() - 33) : match.start()][::-1])
        if not key or not (category := category_of_key(key[1][::-1])):
            continue
        group = match.lastindex or 0
        value = match[group].rstrip()
        if not _WRITTEN_OUT.fullmatch(value) or is_placeholder(value):
            continue
        # A repository's full_name is owner/name. Unquoted text may be a type, or a comment.
        if (category == "PERSON" and "/" in value) or category_of_key(value):
            continue
        if group != 3 or _FORM_ENTRY.fullmatch(value):
            start = match.start(group)
            yield Span(start, start + len(value), category, is_distinctive(value))


def category_of_key(key: str) -> str | None:
    words = _KEY_WORD.findall(key)
    endings = ("".join(words[-count:]).lower() for count in (3, 2, 1))
    return next((_CATEGORIES[ending] for ending in endings if ending in _CATEGORIES), None)
