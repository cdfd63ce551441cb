"""Made-up customers of a shop, and what each says to the agent in tests/agents/langchain."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from faker import Faker

# Each locale's way to make a national id, and to write a date.
LOCALES = {
    "en_US": (lambda faker, _: faker.ssn(), "%B %-d, %Y"),
    "en_GB": (lambda faker, _: faker.bothify("JT######C"), "%-d %B %Y"),
    "de_CH": (lambda faker, _: faker.ssn(), "%d.%m.%Y"),
    "de_DE": (lambda faker, born: faker.rvnr(born), "%d.%m.%Y"),
    "fr_FR": (lambda faker, _: faker.ssn(), "%d/%m/%Y"),
    "es_ES": (lambda faker, _: faker.nif(), "%d/%m/%Y"),
    "it_IT": (lambda faker, _: faker.ssn(), "%d/%m/%Y"),
    "nl_NL": (lambda faker, _: faker.ssn(), "%d-%m-%Y"),
    "pt_BR": (lambda faker, _: faker.cpf(), "%d/%m/%Y"),
    "pl_PL": (lambda faker, born: faker.pesel(born), "%d.%m.%Y"),
}
PRODUCTS = ["Alpine Down Jacket", "Ridge Tent 2", "Trail Lantern", "Merino Base Layer", "Dakota Canoe Paddle"]


@dataclass
class Script:
    """In its texts, `{given}` and the like stand for the customer's details and order."""

    says: str
    calls: list[tuple[str, dict[str, str]]]
    reply: str = ""
    errors: list[str] = field(default_factory=list)


BY_ORDER = {"order_id": "{order_id}"}
SCRIPTS = [
    Script(
        "Hi, this is {name}. Please send order {order_id} to {street} instead. You can reach me on {phone}.",
        [("find_customer", BY_ORDER), ("change_address", BY_ORDER | {"address": "{street}"})],
        "Thanks, {given}. Your {product} now goes to {street}.",
    ),
    Script(
        "I was charged {total} twice for the {product} on {card}. Order {order_id}. Regards, {given}",
        [("find_account", BY_ORDER), ("issue_refund", BY_ORDER | {"amount": "{total}", "to": "{iban}"})],
        "Sorry about that, {given}! {total} is on its way to the {family} account {iban}.",
    ),
    Script(
        "I am locked out. {name}, born {born}, ID number {national_id}.",
        [("verify_identity", {"full_name": "{name}", "date_of_birth": "{born_iso}", "national_id": "{national_id}"})],
        "Thank you, Mx {family}. You can sign in again.",
    ),
    Script(
        "hey its {given_in_lower_case}, can u text me when {order_id} ships? {phone}",
        [("find_customer", BY_ORDER), ("send_sms", {"to": "{phone}", "text": "{given}, your {product} has shipped."})],
        "{given}, I could not text {phone}, so I wrote to {email}.",
        ["The carrier refused the message to {phone} with code 30003"],
    ),
    Script(
        "Please collect the {product} from order {order_id}, it is too small. {name}, {email}",
        [("book_courier", BY_ORDER)],
        errors=["No courier can collect {order_id} from {name} at {street}"],
    ),
    Script(
        "{name} here. Where is my parcel?",
        [("search_crm", {"query": "{name}"})],
        "Hello {given}, order {order_id} ({product}, {total}) reaches {street} tomorrow.",
    ),
    Script(
        "Guten Tag, wo bleibt die Bestellung {order_id}? Viele Grüße, {name}",
        [("find_account", BY_ORDER)],
        "Hallo {given}, {product} ist unterwegs. Der Fahrer ruft {phone} an.",
    ),
]


def filled(template, values):
    if isinstance(template, str):
        return template.format(**values)
    if isinstance(template, dict):
        return {key: filled(value, values) for key, value in template.items()}
    return [filled(item, values) for item in template]


@dataclass
class Customer:
    details: dict[str, str]
    order: dict[str, str]
    script: Script

    def visit(self):
        record = {
            "name": "{name}",
            "email": "{email}",
            "phone": "{phone}",
            "date_of_birth": "{born_iso}",
            "address": {"street": "{street}"},
            "tax_id": "{national_id}",
            "iban": "{iban}",
            "tier": "gold",
        }
        visit = {"record": record, "says": self.script.says, "calls": self.script.calls, "reply": self.script.reply}
        return filled(visit, self.details | self.order) | {"order": self.order}


def unheard_of(faker, *endings):
    """The detectors' word lists hold Faker's names, but not these."""
    syllables = (faker.lexify("?", "dkmrtvz") + faker.lexify("?", "aeiou") for _ in range(2))
    return ("".join(syllables) + "l" + faker.random_element(endings)).capitalize()


def customers(count):
    fakers = [Faker(locale, use_weighting=False) for locale in LOCALES]
    for number in range(count):
        faker = fakers[number % len(fakers)]
        faker.seed_instance(number)
        national_id, date_form = LOCALES[faker.locales[0]]
        given, family, born = faker.first_name(), faker.last_name(), date(1945, 1, 1) + timedelta(number * 83)
        if number % 9 == 0:
            given, family = unheard_of(faker, "ane", "ic"), unheard_of(faker, "wick", "etz")
        # A street without a number is no one's address.
        while not any(map(str.isdigit, street := faker.street_address())):
            pass
        details = {
            "name": f"{given} {family}",
            "given": given,
            "given_in_lower_case": given.lower(),
            "family": family,
            "street": street.strip().replace("\n", ", "),
            "phone": faker.phone_number(),
            "born": born.strftime(date_form),
            "born_iso": born.isoformat(),
            "national_id": national_id(faker, born),
            "email": faker.email(),
            "card": faker.credit_card_number(),
            "iban": faker.iban(),
        }
        total = f"{faker.random_int(900, 150_000) / 100:.2f} EUR"
        order = {"order_id": f"FH-{482_000 + number * 37}", "product": faker.random_element(PRODUCTS), "total": total}
        yield Customer(details, order, SCRIPTS[number % len(SCRIPTS)])
