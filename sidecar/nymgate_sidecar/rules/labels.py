"""What the words before a number say that it is: in prose, in forms and as keys."""

import re

# The label of order numbers, timestamps, versions and the like.
OTHER = "OTHER"
# After a verb such as "call", which announces a phone number less surely than a label does.
PHONING = "PHONING"

_VOCABULARY = {
    "PHONE": """
        phone phones telephone tel tele ph mobile mob cell cellphone cellular fax telefax landline
        hotline helpline pager msisdn whatsapp sms voicemail phonenumber desk office direct
        reachable contact my_number her_number his_number your_number our_number
        new_number their_number home_number work_number message_me message_on message_to me_at me_on
        telefon telefonnummer telefonisch handy handynummer mobil mobilnummer rufnummer festnetz
        durchwahl faxnummer anrufen ruf rufen erreichbar erreichen erreichst meine_nummer
        téléphone tél portable appelez appeler appelle rappeler joindre joignable contactez
        mon_numéro teléfono telefono tlf tfno telf móvil movil celular llame llama llamar llámame
        llamame llámeme contacto mi_número cellulare chiama chiamami chiamare chiamatemi recapito
        mio_numero telefone telemóvel telemovel fone ligue ligar liga contato meu_número
        telefoon telefoonnummer mobiel gsm bel bellen bereikbaar mijn_nummer
    """,
    "CARD": """
        card cards cc ccn creditcard cardnumber pan visa mastercard amex maestro debit
        karte kreditkarte kartennummer kreditkartennummer carte tarjeta carta cartão cartao
        kaart kaartnummer
    """,
    "IBAN": "iban",
    "GOVID": """
        ssn ssns social_security social_insurance my_social national_id national_insurance
        nino ni_number ss
        national_identity national_number identity_card identity_number id_card tax_id taxid
        taxpayer tax_number tax_identification tax_file tin itin sin tfn utr pps ppsn nhs medicare
        passport driver_license drivers_license driver_licence drivers_licence driving_licence
        driving_license s_license s_licence government_id gov_id govid personal_id citizen_id
        aadhaar aadhar nric pesel personnummer cpr hetu fødselsnummer
        steuer_id steuerid steuernummer steueridentifikationsnummer identifikationsnummer idnr
        sozialversicherungsnummer rentenversicherungsnummer versichertennummer svnr ahv avs
        personalausweis personalausweisnummer ausweis ausweisnummer reisepass reisepassnummer
        passnummer führerschein führerscheinnummer
        sécurité_sociale securite_sociale sécu nir insee numéro_fiscal passeport cni d_identité
        registre_national de_conduire dni nie nif curp rut cuil cuit cédula cedula pasaporte nss
        seguridad_social codice_fiscale passaporto d_identità patente tessera_sanitaria
        cpf rg cnh niss contribuinte passaporte de_cidadão
        bsn burgerservicenummer sofinummer rijksregisternummer paspoort paspoortnummer rijbewijs
    """,
    "IP": """
        ip ips ipv addr address host hosts server dns nameserver resolver gateway proxy peer ping
        ssh client remote inet src dst
    """,
    "BIRTHDATE": """
        born birth birthday birthdate dateofbirth dob bday o_b geboren geb geburtsdatum geburtstag
        né née naissance anniversaire nacido nacida nací nació nacimiento cumpleaños nato nata
        nascita compleanno nascido nascida nasci nasceu nascimento aniversário geboortedatum
        verjaardag
    """,
    "AMOUNT": """
        amount salary salaries balance price wage income revenue gehalt betrag preis kontostand
        salaire montant prix solde salario sueldo importe precio saldo stipendio importo prezzo
        salário preço salaris bedrag prijs
    """,
    OTHER: """
        id ids uid uuid pid job order invoice ticket case issue ref reference tracking serial sku
        isbn issn doi ean version versions ver v release build rev revision commit section chapter
        clause rfc oid ts timestamp time date epoch created updated expires seed size bytes count
        total offset length port line lines error code account transaction hash duration ms
        firmware upgrade upgraded updating zip pages pp range part model policy status trace span
        bestellung bestellnummer rechnung rechnungsnummer auftrag commande facture pedido factura
        ordine fattura fatura bestelling factuur
    """,
}
_LABELS = {word: label for label, words in _VOCABULARY.items() for word in words.split()}
# Labels in one language and everyday words in another: they count only in capitals, or as keys.
_ACRONYMS = frozenset({"sin", "tin", "nie", "pan", "rut", "rg", "cpr", "pps", "nss"})
_PHONING_VERB = re.compile(
    r"call(?:s|ed|ing)?|dial(?:l?ed|ling)?|ring|text(?:ed|s)?"
    r"|messages?|reach(?:ed)?|answering"
)
# Keys that say nothing by themselves, as in {"phone": {"home": ...}}.
_VAGUE_KEYS = frozenset({"number", "no", "nr", "value", "home", "work", "primary", "main"})
# A label reaches past another number only over these.
_LINKS = frozenset({"or", "and", "is", "oder", "und", "ist", "ou", "et", "o", "y", "e", "of", "en"})

_REACH = 64
_MOST_WORDS = 7
_WORD = re.compile(r"[A-ZÀ-Þ]?[a-zß-ÿ]+|[A-ZÀ-Þ]+(?![a-zß-ÿ])")
# These read backwards from the value, so that each is one short search.
_KEY_BACKWARDS = re.compile(r"""["'\[ -]{0,4}(?:[:=] ?["']([\w .()/-]+)["']|=([\w.-]+))""")
_BOUNDARY_BACKWARDS = re.compile(
    r"""\s[.!;](?:\w{5}|\d{4})      # the end of a sentence, and not of "Tel."
    | \n\s*(?:[.!]|\w{1,4}\.\w)       # a line that ends a sentence, or in a file's name
    | \n\r?["|]?[\w ]*"?[,;|\t]\S   # the line before, in a table""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"\d{4}|\n\r?\d")


def label_before(text: str, start: int) -> str | None:
    """The category that the nearest telling word names, or OTHER, or None."""
    backwards = text[max(0, start - _REACH) : start][::-1]
    if key := _KEY_BACKWARDS.match(backwards):
        name = (key[1] or key[2])[::-1]
        if name.lower() not in _VAGUE_KEYS:
            return label_of_key(name)
    backwards = _BOUNDARY_BACKWARDS.split(backwards, 1)[0]
    since_number = _NUMBER.split(backwards, 1)[0]
    words = _WORD.findall(since_number[::-1])
    if since_number != backwards and (_LINKS | _VAGUE_KEYS).issuperset(words):
        words = _WORD.findall(backwards[::-1])
    words = [word.lower() for word in words[-_MOST_WORDS:] if word not in _ACRONYMS]
    return _nearest(words, in_sentence=True)


def label_of_key(key: str) -> str | None:
    return _nearest([word.lower() for word in _WORD.findall(key)], in_sentence=False)


def _nearest(words: list[str], *, in_sentence: bool) -> str | None:
    for index in reversed(range(len(words))):
        word, previous = words[index], words[index - 1] if index else ""
        if label := _LABELS.get(f"{previous}_{word}") or _LABELS.get(word):
            return label
        if in_sentence and len(words) - index <= 5 and _PHONING_VERB.fullmatch(word):
            return PHONING
    return None
