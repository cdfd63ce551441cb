"""The countries of `countries.toml`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Country:
    locale: str
    mimesis_locale: str
    address: str
    phone: str
    passport: str
    driving_licence: str
    bank_account: str
    iban: str

    @property
    def language(self) -> str:
        return self.locale[:2]


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
COUNTRIES = [Country(locale, **patterns) for locale, patterns in _TABLES.items()]
