"""Structured text: CSV, tables, JSON, YAML, XML, forms, and a value alone in a string."""

from training.examples import PLAIN, Example
from training.sentences import fill
from training.values import Values

# A value's template, and the names that its field goes by.
PERSONAL_FIELDS = {
    "<name>": "name,name,full name,customer,customer name,contact,owner,author,assignee,patient,"
    "employee,recipient,sender,manager,display name,user,to,value,Kunde,nom,nombre,nome,naam",
    "<first>": "first name,given name,first,name,nickname,Vorname,prénom,nombre,voornaam",
    "<last>": "last name,surname,family name,last,Nachname,apellido,cognome,achternaam",
    "<last>, <first>": "name,employee,author",
    "<address>": "address,shipping address,billing address,location,Adresse,dirección,indirizzo",
    "<street>": "street,address,address line 1,line1,street address,Straße,rue,morada,adres",
}
OTHER_FIELDS = {
    "<city>": "city,town,location,office,destination,Ort,ville,ciudad,name",
    "<country>": "country,region,Land,pays",
    "<postcode>": "zip,postcode,postal code,PLZ",
    "<org>": "company,employer,organization,vendor,account,Firma",
    "<email>": "email,e-mail,contact",
    "<phone>": "phone,mobile,tel",
    "<date>": "date,created at,dob,updated",
    "<job>": "title,role,job",
    "{<num>|<small>|<id>|<short>}": "id,order id,qty,age,ref,count",
    "<money>": "amount,total,price,salary",
    "{<product>|<tool>}": "name,tool,service,product,engine,framework,provider",
    "<heading>": "name,title,category,label,department,item,plan",
    "{<identifier>|<identifier>|<package>}": "name,type,key,function,path,host",
    "<phrase>": "description,notes,message,comment",
    "<user>": "username,login,user",
    "{active|Pending|true|null|Open|N/A|Gold|F|M|string|object|assistant}": "status,type,role,tier",
}
# How a field is written, what stands between two fields, and what stands around a record.
LAYOUTS = (
    ('"{key}": "{value}"', ", ", "{", "}"),
    ('"{key}":"{value}"', ",", "[{", "},"),
    ('  "{key}": "{value}"', ",\n", "{\n", "\n}"),
    ('\\"{key}\\": \\"{value}\\"', ", ", '"{', '}"'),
    ("'{key}': '{value}'", ", ", "{", "}"),
    ("{key}: {value}", "\n", "", "\n"),
    ("{key}: {value}", "\n  ", "- ", ""),
    ("{key}: {value}", ", ", "", ""),
    ('{key}="{value}"', " ", "", ""),
    ("<{key}>{value}</{key}>", "\n", "", ""),
)
TABLES = ((",", ""), (",", ""), ('","', '"'), (";", ""), ("\t", ""), (" | ", "|"), (", ", ""))
ALONE = (
    "{<name>|<name>|<name>|<name>|<first>|<first>|<last>|<address>|<address>|<street>|<postal>|"
    "<title> <name>|<last>, <first>|<city>|<country>|<org>|<product>|<product>|<tool>|<heading>|"
    "<heading>|<identifier>|<identifier>|<phrase>|<job>|<date>|<city>, <country>|<small> <heading>}"
)


def _fields(values: Values) -> list[tuple[str, str]]:
    rng = values.rng
    fields = rng.sample(list(PERSONAL_FIELDS.items()), rng.choice((0, 1, 1, 2, 2)))
    fields += rng.sample(list(OTHER_FIELDS.items()), rng.randint(2, 3))
    rng.shuffle(fields)
    if rng.random() < 0.2:
        fields[1:1] = [(template, PERSONAL_FIELDS[template]) for template in ("<first>", "<last>")]
    style = rng.choice(
        [
            str.title,
            lambda key: key.replace(" ", "_"),
            lambda key: key[0] + key.title().replace(" ", "")[1:],
        ]
    )
    return [(style(rng.choice(keys.split(","))), template) for template, keys in fields]


def record(values: Values, language: str) -> Example:
    layout, between, opening, closing = values.rng.choice(LAYOUTS)
    example = []
    for key, template in _fields(values):
        before, after = layout.replace("{key}", key).split("{value}")
        example += [((between if example else opening) + before, PLAIN)]
        example += [*fill(template, values, language), (after, PLAIN)]
    return [*example, (closing, PLAIN)]


def table(values: Values, language: str) -> Example:
    between, edge = values.rng.choice(TABLES)
    keys, templates = zip(*_fields(values), strict=True)
    example = [(edge + between.join(keys) + edge + "\n", PLAIN)] * (values.rng.random() < 0.5)
    for _ in range(values.rng.randint(1, 3)):
        for column, template in enumerate(templates):
            example += [(between if column else edge, PLAIN), *fill(template, values, language)]
        example.append((edge + "\n", PLAIN))
    return example


def alone(values: Values, language: str) -> Example:
    return fill(ALONE, values, language)
