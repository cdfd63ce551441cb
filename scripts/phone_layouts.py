"""Writes the table of how phone numbers are written at home, from the metadata of Google's libphonenumber.

Run it with the `phonenumberslite` package installed. The library itself takes too long to load for a short command.
"""

import random
import re
from collections import defaultdict
from itertools import groupby, product
from pathlib import Path

import phonenumbers
from phonenumbers import PhoneNumber, PhoneNumberFormat, PhoneNumberType

TABLE = Path(__file__).parent.parent / "src-tauri/crates/privacy/src/detect/figures/phone_layouts.txt"
REGIONS = """AR AT AU BE BG BR CA CH CL CN CO CZ DE DK EE ES FI FR GB GR HR HU IE IL IN IT JP KR LT LV MX NL NO NZ PL
    PT RO RS RU SE SI SK TR UA US ZA"""
PERSONAL = {PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE}
TRIES = 6


def layouts() -> dict[tuple[int, ...], set[int]]:
    """For each way to group the digits, the first three digits of the valid numbers that are grouped so."""
    found: dict[tuple[int, ...], set[int]] = defaultdict(set)
    dice = random.Random(0)
    for region in REGIONS.split():
        plan = phonenumbers.PhoneMetadata.metadata_for_region(region)
        lengths = [length for length in {*plan.fixed_line.possible_length, *plan.mobile.possible_length} if length < 12]
        for length, start, _ in product(sorted(lengths), range(1000), range(TRIES)):
            digits = f"{start:03}{dice.randrange(10 ** (length - 3)):0{length - 3}}"
            number = PhoneNumber(plan.country_code, int(digits), italian_leading_zero=digits[0] == "0" or None)
            if phonenumbers.number_type(number) in PERSONAL:
                groups = re.findall(r"\d+", phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL))
                if len(groups) > 1 and len("".join(groups)) >= 8:
                    found[tuple(map(len, groups))].add(int("".join(groups)[:3]))
    return found


def ranges(starts: set[int]) -> str:
    runs = [[start for _, start in run] for _, run in groupby(enumerate(sorted(starts)), lambda at: at[1] - at[0])]
    return " ".join(f"{run[0]:03}-{run[-1]:03}" for run in runs)


if __name__ == "__main__":
    lines = [
        f"# Written by scripts/phone_layouts.py from the metadata of libphonenumber {phonenumbers.__version__}.",
        "# Copyright (C) 2009 The Libphonenumber Authors, under the Apache License 2.0.",
        "# The lengths of a number's groups, and the ranges in which its first three digits lie.",
        *(f"{' '.join(map(str, layout))}: {ranges(starts)}" for layout, starts in sorted(layouts().items())),
    ]
    TABLE.write_text("\n".join(lines) + "\n")
