"""Where names, streets and towns come from. The two parts of the set share no source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

import mimesis
from faker import Faker

from labelled.countries import Country
from labelled.figures import like


@dataclass(frozen=True)
class Identity:
    given: str
    family: str
    street: str
    postcode: str
    town: str
    phone: str


Words = dict[str, list[str]]
Source = Callable[[Random, Country, Words], Identity]


@cache
def _faker(locale: str) -> Faker:
    return Faker(locale, use_weighting=False)


def faker_of(random: Random, country: Country) -> Faker:
    faker = _faker(country.locale)
    faker.seed_instance(random.getrandbits(32))
    return faker


def from_faker(random: Random, country: Country, _: Words) -> Identity:
    faker = faker_of(random, country)
    # A street without a number is no one's address.
    while not any(map(str.isdigit, street := faker.street_address())):
        pass
    street = street.strip().replace("\n", ", ")
    # Faker keeps Italy's towns in an order that differs in each process. The provinces are named after towns.
    town = faker.state() if country.locale == "it_IT" else faker.city()
    return Identity(faker.first_name(), faker.last_name(), street, faker.postcode(), town, faker.phone_number())


@cache
def _mimesis(locale: str) -> tuple[mimesis.Person, mimesis.Address]:
    return mimesis.Person(mimesis.Locale(locale)), mimesis.Address(mimesis.Locale(locale))


def from_mimesis(random: Random, country: Country, _: Words) -> Identity:
    person, place = _mimesis(country.mimesis_locale)
    person.reseed(random.getrandbits(32))
    place.reseed(random.getrandbits(32))
    name = person.first_name().strip(), person.last_name().strip()
    return Identity(*name, place.address().strip(), place.postal_code(), place.city(), person.phone_number())


def from_lists(random: Random, country: Country, words: Words) -> Identity:
    """Names from all over the world, and streets with flats and floors, which the libraries lack."""
    given, family = random.choice(words["names"]).split("/")
    street = like(random, random.choice(words.get(f"streets_{country.language}", words["streets_en"])))
    rest = from_mimesis(random, country, words)
    given, family = random.choice(given.split(",")), random.choice(family.split(","))
    return Identity(given, family, street, rest.postcode, rest.town, rest.phone)
