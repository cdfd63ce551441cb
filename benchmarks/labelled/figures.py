"""Made-up numbers and dates, with the check digits that real ones have."""

import re
import string
from datetime import date, timedelta
from random import Random

from faker import Faker

from labelled.countries import Country

# The prefixes and lengths of each network.
CARDS = [
    *[(("4",), (16,))] * 3,
    *[(("51", "53", "55", "2221", "2720"), (16,))] * 2,
    (("4",), (13, 19)),
    (("34", "37"), (15,)),
    (("300", "305", "36", "38"), (14,)),
    (("6011", "65", "3528", "3589"), (16,)),
    (("2131", "1800"), (15,)),
    (("62",), (16, 17, 18, 19)),
    (("5018", "5020", "5038", "6304", "6759", "6761"), (12, 12, 13, 16, 18, 19)),
]
MONTHS = {
    "en": "January February March April May June July August September October November December",
    "de": "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "nl": "januari februari maart april mei juni juli augustus september oktober november december",
    "pt": "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "pl": "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
}
DATES = {
    "en": "{month} {d}, {y}|{d} {month} {y}|{d}{th} {month} {y}|{month:.3} {d} {y}|{m}/{d}/{y}|{d:02}/{m:02}/{y}"
    "|{m:02}/{d:02}/{yy:02}|{d:02}-{month:.3}-{y}",
    "de": "{d:02}.{m:02}.{y}|{d}.{m}.{y}|{d}. {month} {y}",
    "fr": "{d:02}/{m:02}/{y}|{d} {month} {y}",
    "es": "{d:02}/{m:02}/{y}|{d} de {month} de {y}",
    "it": "{d:02}/{m:02}/{y}|{d} {month} {y}",
    "nl": "{d:02}-{m:02}-{y}|{d} {month} {y}",
    "pt": "{d:02}/{m:02}/{y}|{d} de {month} de {y}",
    "pl": "{d:02}.{m:02}.{y}|{d} {month} {y}",
}


def like(random: Random, patterns: str) -> str:
    choices = {"#": string.digits, "%": "23456789", "?": "ABCEGHJKLMNPRSTWXYZ", "~": "0123456789abcdef"}
    return re.sub("[#%?~]", lambda sign: random.choice(choices[sign[0]]), random.choice(patterns.split("|")))


def in_fours(text: str, between: str) -> str:
    return between.join(re.findall(".{1,4}", text))


def weighted(digits: str, *weights: int) -> int:
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=True))


def card(random: Random) -> str:
    prefixes, lengths = random.choice(CARDS)
    body = like(random, random.choice(prefixes).ljust(random.choice(lengths) - 1, "#"))
    total = sum(sum(divmod(int(digit) * (2 - at % 2), 10)) for at, digit in enumerate(reversed(body)))
    number, between = f"{body}{-total % 10}", random.choice(["", "", " ", " ", "-"])
    return (
        between.join([number[:4], number[4:10], number[10:]]) if len(number) in (14, 15) else in_fours(number, between)
    )


def iban(random: Random, country: Country) -> str:
    code, pattern = country.iban.split(":")
    account = like(random, pattern)
    check = 98 - int("".join(str(int(sign, 36)) for sign in f"{account}{code}00")) % 97
    return in_fours(f"{code}{check:02}{account}", random.choice(["", " "]))


def day(random: Random, language: str, first_year: int, last_year: int) -> str:
    on = date(first_year, 1, 1) + timedelta(random.randrange((last_year + 1 - first_year) * 365))
    th = "th" if 10 < on.day < 20 else {1: "st", 2: "nd", 3: "rd"}.get(on.day % 10, "th")
    form = random.choice([*DATES[language].split("|"), "{y}-{m:02}-{d:02}"])
    month = MONTHS[language].split()[on.month - 1]
    return form.format(y=on.year, yy=on.year % 100, m=on.month, d=on.day, month=month, th=th)


def german_tax_id(random: Random) -> str:
    digits = random.sample("123456789", 9)
    digits.insert(random.randrange(10), random.choice(digits))
    product = 10
    for digit in digits:
        product = ((int(digit) + product) % 10 or 10) * 2 % 11
    number = "".join(digits) + str((11 - product) % 10)
    return random.choice(["", " "]).join([number[:2], number[2:5], number[5:8], number[8:]])


def australian_tax_number(random: Random) -> str:
    while weighted(number := like(random, "%########"), 1, 4, 3, 7, 5, 8, 6, 9, 10) % 11:
        pass
    return random.choice(["", " "]).join(re.findall("...", number))


def irish_service_number(random: Random) -> str:
    body = like(random, "#######")
    return body + "WABCDEFGHIJKLMNOPQRSTUV"[weighted(body, 8, 7, 6, 5, 4, 3, 2) % 23]


def portuguese_tax_number(random: Random) -> str:
    body = like(random, "1#######|2#######")
    return body + str(-weighted(body, 9, 8, 7, 6, 5, 4, 3, 2) % 11 % 10)


def national_id(random: Random, country: Country, faker: Faker) -> tuple[str, str]:
    """What the country calls it, and a number."""
    kinds = {
        "en_US": [
            ("SSN|social security number|Social Security No.", faker.ssn),
            ("ITIN|taxpayer ID", lambda: faker.itin()),
        ],
        "en_GB": [
            ("National Insurance number|NI number|NINO", lambda: like(random, "J?######A|A? ## ## ## C|S?######D"))
        ],
        "en_CA": [("SIN|social insurance number", faker.ssn)],
        "en_AU": [("TFN|tax file number", lambda: australian_tax_number(random))],
        "en_IE": [("PPS number|PPSN", lambda: irish_service_number(random))],
        "en_IN": [
            ("Aadhaar number", lambda: in_fours(faker.aadhaar_id(), " ")),
            ("PAN", lambda: like(random, "???P?####?")),
        ],
        "de_DE": [("Steuer-ID|Steueridentifikationsnummer", lambda: german_tax_id(random))],
        "de_AT": [("Sozialversicherungsnummer|SVNR", faker.ssn)],
        "de_CH": [("AHV-Nummer|AHV-Nr.", faker.ssn)],
        "fr_FR": [("numéro de sécurité sociale|NIR", faker.ssn)],
        "es_ES": [("DNI|NIF", lambda: faker.nif()), ("NIE", lambda: faker.nie())],
        "es_MX": [("CURP", lambda: faker.curp()), ("RFC", lambda: faker.rfc())],
        "it_IT": [("codice fiscale", faker.ssn)],
        "nl_NL": [("BSN|burgerservicenummer", faker.ssn)],
        "nl_BE": [("rijksregisternummer", faker.ssn)],
        "pt_PT": [("NIF|número de contribuinte", lambda: portuguese_tax_number(random))],
        "pt_BR": [("CPF", lambda: faker.cpf())],
        "pl_PL": [("PESEL|numer PESEL", faker.ssn)],
        "sv_SE": [("personnummer", faker.ssn)],
        "no_NO": [("fødselsnummer", faker.ssn)],
        "fi_FI": [("henkilötunnus", faker.ssn)],
    }
    names, number = random.choice(kinds[country.locale])
    return random.choice(names.split("|")), number()
