"""Fills templates, and keeps the place of each value.

A part's folder has a file for each language, with one template a line under a `## genre` heading. `⏎` is a line
break and `<slot>` a value. `<name2>` and the like belong to a second person. `words.toml` has the slots that are
nobody's data; in its entries, # % ? and ~ stand for random digits, letters and hex digits.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from labelled import figures
from labelled.countries import COUNTRIES, Country
from labelled.sources import Source, Words, faker_of, from_faker, from_lists, from_mimesis

PARTS: dict[str, list[Source]] = {"tuning": [from_faker], "held-apart": [from_mimesis, from_mimesis, from_lists]}
TEXTS_FROM_A_TEMPLATE = 12
# A postcode, a town or a bank's code beside a labelled value. Masking it is neither required nor a false hit.
OPTIONAL = "optional"
SLOT = re.compile(r"<([a-z_]+)(\d?)>")
STATES = ["CA", "NY", "TX", "OH", "WA", "IL", "GA", "MA", "OR", "IN"]

# A stretch of text, with its kind if it is labelled.
Piece = tuple[str, str | None]


@dataclass(frozen=True)
class Label:
    kind: str
    slot: str
    start: int
    end: int


@dataclass(frozen=True)
class Text:
    language: str
    genre: str
    text: str
    labels: list[Label]


def mailbox(random: Random, given: str, family: str, domains: list[str]) -> str:
    given, family = (re.sub("[^a-z]", "", unicodedata.normalize("NFKD", name.lower())) for name in (given, family))
    local = random.choice([f"{given}.{family}", f"{given[:1]}{family}", f"{given}_{family}%#", f"{family}+shop"])
    return f"{figures.like(random, local)}@{random.choice(domains)}"


def person(random: Random, country: Country, language: str, source: Source, words: Words) -> dict[str, list[Piece]]:
    """The slots of one person."""
    one = source(random, country, words)
    town = country.address.format(town=one.town, postcode=one.postcode, state=random.choice(STATES))
    id_name, id_number = figures.national_id(random, country, faker_of(random, country))
    if country.language != language:
        id_name = random.choice([id_name, *words["id_in_english"]])
    middle = random.choice([""] * 8 + [figures.like(random, "?. "), source(random, country, words).given + " "])
    # The libraries' phone numbers have the right shape, but often no real area code.
    phone = random.choice([one.phone, figures.like(random, country.phone), figures.like(random, country.phone)])
    return {
        "name": [(f"{one.given} {middle}{one.family}", "person")],
        "given": [(one.given, "person")],
        "family": [(one.family, "person")],
        "initialled": [(f"{one.given[0]}. {one.family}", "person")],
        "listed": [(f"{one.family}, {one.given}", "person")],
        "street": [(one.street, "address")],
        "address": [(one.street, "address"), (", ", None), (town, OPTIONAL)],
        "envelope": [(one.street, "address"), ("\n", None), (town, OPTIONAL)],
        "home_town": [(one.town, OPTIONAL)],
        "postcode": [(one.postcode, OPTIONAL)],
        "phone": [(phone, "phone")],
        "born": [(figures.day(random, language, 1938, 2008), "birth_date")],
        "id": [(id_number, "national_id")],
        "id_name": [(id_name, None)],
        "passport": [(figures.like(random, country.passport), "passport")],
        "licence": [(figures.like(random, country.driving_licence), "driving_licence")],
        "account": [(figures.like(random, country.bank_account), "bank_account")],
        "bank_code": [(figures.like(random, "%#-##-##|0%#######"), OPTIONAL)],
        "card": [(figures.card(random), "card")],
        "iban": [(figures.iban(random, country), "iban")],
        "email": [(mailbox(random, one.given, one.family, words["domain"]), "email")],
    }


def country_for(random: Random, language: str) -> Country:
    """People of every country write English."""
    native = [country for country in COUNTRIES if country.language == language]
    return random.choice(random.choice([native[:2], native, COUNTRIES]) if language == "en" else native)


def fill(random: Random, template: str, language: str, genre: str, source: Source, words: Words) -> Text:
    country = country_for(random, language)
    numbers = sorted({number for _, number in SLOT.findall(template)})
    people = {number: person(random, country, language, source, words) for number in numbers}

    def pieces(slot: str, number: str) -> list[Piece]:
        if slot == "date":
            return [(figures.day(random, language, 2023, 2027), None)]
        return people[number].get(slot) or [(figures.like(random, random.choice(words[slot])), None)]

    recase = str
    if genre == "chat":
        genre, recase = random.choices([(genre, str), ("lower case", str.lower), ("capitals", str.upper)], [7, 2, 1])[0]
    text, labels, parts = "", [], SLOT.split(template.replace("⏎", "\n"))
    for before, slot, number in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        text += recase(before)
        for piece, kind in pieces(slot, number):
            start, text = len(text), text + recase(piece)
            if kind:
                labels.append(Label(kind, slot, start, len(text)))
    return Text(language, genre, text + recase(parts[-1]), labels)


def templates(part: str) -> Iterator[tuple[str, str, str]]:
    """Each with its language and genre."""
    for file in sorted((Path(__file__).parent / part).glob("*.txt")):
        for section in re.split("^## ", file.read_text(), flags=re.MULTILINE)[1:]:
            genre, *lines = section.splitlines()
            yield from ((line, file.stem, genre) for line in lines if line)


def generate(part: str) -> list[Text]:
    random, words = Random(part), tomllib.loads((Path(__file__).parent / part / "words.toml").read_text())
    # A template without slots gives the same text every time.
    made = (
        fill(random, *template, random.choice(PARTS[part]), words)
        for template in templates(part)
        for _ in range(TEXTS_FROM_A_TEMPLATE)
    )
    return list({text.text: text for text in made}.values())
