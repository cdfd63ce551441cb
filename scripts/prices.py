"""Writes the price table that Watchdesk ships, from the `genai-prices` package. `make prices` runs it.

That table matches names by patterns, some so wide that they take in other models. Ours lists whole names, and
`model/src/prices/spellings.rs` undoes what dates, gateways and clouds add to them.
"""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from importlib.metadata import version
from pathlib import Path

from genai_prices import types
from genai_prices.data import providers

TABLE = Path(__file__).parent.parent / "src-tauri/crates/model/src/prices/shipped.json"
# For each provider, our word for it, and those of its names that nobody can run on a machine of their own.
# Any other name gets its price only where the provider is named too.
PROVIDERS = {
    "openai": (None, r"(gpt-(?!oss)|chatgpt|o\d|codex|computer-use|text-embedding).*"),
    "anthropic": (None, r"claude.*"),
    "google": (None, r"gemini.*|.*-maas"),
    "x-ai": (None, r"grok.*"),
    "aws": (None, r"[a-z]+\.[a-z].*"),
    "voyageai": (None, r"voyage.*"),
    "azure": ("azure", r""),
    "cerebras": ("cerebras", r""),
    "cohere": ("cohere", r"command.*-20\d\d|embed-.*"),
    "deepseek": ("deepseek", r"deepseek-(chat|reasoner|flash)"),
    "fireworks": ("fireworks", r""),
    "groq": ("groq", r".*-(versatile|instant)"),
    "minimax": ("minimax", r""),
    "mistral": ("mistral", r"[a-z]+(-[a-z]+|-\d+b)?-(latest|2\d{3})|open-.*|.*-embed"),
    "moonshotai": ("moonshot", r"moonshot-.*|.*-preview"),
    "perplexity": ("perplexity", r"sonar.*"),
    "together": ("together", r""),
    "zai": ("zai", r""),
}
# Sound and pictures cost many times what text does, and a call's counts do not say which is which.
NOT_TEXT = re.compile(r"audio|realtime|tts|transcribe|image|live|voxtral|sonic|banana|omni|^ft:|\.ft-|:[a-z]")
REGION = re.compile(r"^(us|us-gov|eu|au|jp|ca|in|apac|regional)\.")
# Where a price depends on the hour, the full one is taken.
PEAK_HOUR = time(8, tzinfo=UTC)
AMOUNTS = {
    "input": "input_mtok",
    "output": "output_mtok",
    "cached": "cache_read_mtok",
    "cache_write": "cache_write_mtok",
}

Rate = dict[str, str | int | float]


def literals(clause: types.MatchLogic) -> Iterator[str]:
    for kind, value in vars(clause).items():
        if isinstance(value, list):
            yield from (text for inner in value for text in literals(inner))
        elif kind != "regex":
            yield value


def names_of(provider: types.Provider, model: types.ModelInfo) -> list[str]:
    """The whole names that the provider's patterns give to this model."""
    stems = [model.id, *literals(model.match)]
    ending = {"google": "-preview", "mistral": "-latest"}.get(provider.id, "")
    stems += [] if ending in model.id else [model.id + ending]
    names = (stem.lower().strip("/-@.") for stem in stems)
    own = (name.rsplit("/")[-1] for name in names if provider.find_model(name) is model)
    # Bedrock's regions share a price, under the name without one.
    return [REGION.sub("", name) for name in own if not NOT_TEXT.search(name)]


def amount(price: object, input_tokens: int) -> float:
    if isinstance(price, types.TieredPrices):
        price = [price.base, *(tier.price for tier in price.tiers if input_tokens > tier.start)][-1]
    number = round(float(str(price)), 9)
    return int(number) if number.is_integer() else number


def rates_of(model: types.ModelInfo) -> list[Rate]:
    conditions = [price.constraint for price in model.prices] if isinstance(model.prices, list) else []
    days = sorted({one.start_date for one in conditions if isinstance(one, types.StartDateConstraint)})
    rates: list[Rate] = []
    before: list[Rate] = []
    for day in [None, *days]:
        given = vars(model.get_prices(datetime.combine(day or date(2000, 1, 1), PEAK_HOUR)))
        prices = {ours: given[theirs] for ours, theirs in AMOUNTS.items() if given.get(theirs) is not None}
        if "input" not in prices:
            return []
        tiered = [price for price in prices.values() if isinstance(price, types.TieredPrices)]
        now: list[Rate] = [
            ({"above": above} if above else {}) | {key: amount(price, above + 1) for key, price in prices.items()}
            for above in sorted({0, *(tier.start for price in tiered for tier in price.tiers)})
        ]
        if now != before:
            rates += [({"from": day.isoformat()} if day else {}) | rate for rate in now]
        before = now
    return rates


def models() -> Iterator[dict[str, list[str] | list[Rate]]]:
    taken: set[str] = set()
    by_id = {provider.id: provider for provider in providers}
    for provider_id, (host, hosted_only) in PROVIDERS.items():
        for model in by_id[provider_id].models:
            names = []
            for name in names_of(by_id[provider_id], model):
                if not re.fullmatch(hosted_only, name):
                    if host is None or separatorless(name) in taken:
                        continue
                    name = f"{host}/{name}"
                if separatorless(name) not in taken:
                    taken.add(separatorless(name))
                    names.append(name)
            if names and (rates := rates_of(model)):
                yield {"names": names, "rates": rates}


def separatorless(name: str) -> str:
    return re.sub(r"[-_:@ ]|(?<=\d)\.", "", name)


def main() -> None:
    source = f"genai-prices {version('genai-prices')}"
    # The package has no date. Its newest version is current on the day that it is first taken.
    old = json.loads(TABLE.read_text()) if TABLE.exists() else {}
    day = old["date"] if old.get("source") == source else datetime.now(UTC).date().isoformat()
    rows = ",\n".join(json.dumps(model, separators=(",", ":")) for model in models())
    TABLE.write_text(f'{{"source":"{source}","date":"{day}","models":[\n{rows}\n]}}\n')


if __name__ == "__main__":
    main()
