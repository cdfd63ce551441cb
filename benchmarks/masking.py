"""How much personal data the detectors hide with no rule set, and how much else."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pydoc_data.topics import topics

from labelled.texts import OPTIONAL, Label, Text, generate, templates
from measuring import Bench, expect, row, table
from support import people
from support.programs import FIXTURES, ROOT

KINDS = ["person", "address", "phone", "birth_date", "national_id", "passport", "driving_licence", "bank_account"]
KINDS += ["card", "email", "iban"]
MASK = re.compile(r"\[masked:(\w+):\w+]")
# What the captures hold of people. The last six are the choices of a sample form.
PERSONAL_IN_CAPTURES = re.compile(
    r"Maria|Keller|Maria Keller|\S+@example\.\w+|4111[ 1]+|Monica|Rachel|Joey|Chandler|Ross|Phoebe", re.IGNORECASE
)


@dataclass(frozen=True)
class Mask:
    kind: str
    start: int
    end: int


@dataclass
class Result:
    """A text and its masks. Only letters and digits count, since a comma or a space gives nothing away."""

    of: Text
    masks: list[Mask]

    def characters(self, spans: Iterable[Label | Mask]) -> set[int]:
        return {at for span in spans for at in range(span.start, span.end) if self.of.text[at].isalnum()}

    def hides(self, label: Label) -> bool:
        return self.characters([label]) <= self.characters(self.masks)

    def right_and_wrong(self, mask: Mask) -> tuple[int, int]:
        masked, required = self.characters([mask]), (label for label in self.of.labels if label.kind != OPTIONAL)
        return len(masked & self.characters(required)), len(masked - self.characters(self.of.labels))

    def false_hits(self) -> list[Mask]:
        return [mask for mask in self.masks if self.right_and_wrong(mask)[1]]

    def show(self, what: str, span: Label | Mask) -> None:
        text = self.of.text
        before, after = text[max(0, span.start - 50) : span.start], text[span.end : span.end + 30]
        print(
            f"{what} {span.kind} ({self.of.genre}): {before}⟦{text[span.start : span.end]}⟧{after}".replace("\n", "⏎")
        )


def masks_in(original: str, masked: str) -> list[Mask]:
    """Finds what each mask stands for, from the text around it."""
    first, *rest = MASK.split(masked)
    # A number in JSON gains quotes with its mask.
    at, masks = len(first) - (not original.startswith(first)), []
    expect(original[:at], first[:at], "the text before a mask")
    for number, (kind, after) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
        find = original.rfind if number * 2 == len(rest) else original.find
        forms = (after, after.removeprefix('"'), after.removesuffix('"'), after[1:-1])
        found = [(end, form) for form in forms if (end := find(form, at + 1)) >= 0]
        expect(bool(found), True, f"the text between the masks of {masked!r}")
        end, form = found[0]
        masks.append(Mask(kind, at, end))
        at = end + len(form)
    expect(at, len(original), f"the length of {masked!r}")
    return masks


def mask(bench: Bench, name: str, texts: list[Text]) -> list[Result]:
    """Each text is a run of its own, so that no text learns from another."""
    watchdesk = bench.watchdesk(name)
    watchdesk.add(*({"id": at, "status": "completed", "input": {"text": one.text}} for at, one in enumerate(texts)))
    stored = {int(run["id"]): run["input"]["text"] for run in map(json.loads, lines(watchdesk("export").stdout))}
    return [Result(one, masks_in(one.text, stored[at])) for at, one in enumerate(texts)]


def lines(output: str) -> list[str]:
    return output.rstrip("\n").split("\n")


def share(part: int, whole: int) -> str:
    return f"{100 * part / whole:.1f}%" if whole else "-"


def figures(results: list[Result], counts: Callable[[Label | Mask], bool]) -> tuple[str, str, str]:
    """The values, the share of them that is hidden whole, and the masks' precision."""
    hidden = [
        one.hides(label) for one in results for label in one.of.labels if label.kind != OPTIONAL and counts(label)
    ]
    masked = [one.right_and_wrong(mask) for one in results for mask in one.masks if counts(mask)]
    right, wrong = sum(right for right, _ in masked), sum(wrong for _, wrong in masked)
    return f"{len(hidden):,}", share(sum(hidden), len(hidden)), share(right, right + wrong)


def report(part: str, results: list[Result]) -> None:
    columns = "Values", "Hidden", "Precision"
    table(f"{part}: {len(results):,} texts from {len(list(templates(part)))} templates", *columns)
    for kind in KINDS:
        row(f"`{kind}`", *figures(results, lambda span, kind=kind: span.kind == kind))
    row("all", *figures(results, lambda _: True))
    table("Names", *columns[:2])
    for title, slots in [("In full", "name listed initialled"), ("Given name", "given"), ("Family name", "family")]:
        row(title, *figures(results, lambda span, slots=slots: getattr(span, "slot", "") in slots.split())[:2])
    for field in ("genre", "language"):
        groups = defaultdict(list)
        for one in results:
            groups[getattr(one.of, field)].append(one)
        table(field.capitalize(), *columns)
        for name, group in groups.items():
            if any(one.of.labels for one in group):
                row(name, *figures(group, lambda _: True))


def real_texts() -> list[Text]:
    """Text that nobody wrote for this measure, and that holds no personal data."""
    code = [*(ROOT / "src-tauri/crates/store/src").rglob("*.rs"), *(ROOT / "ui/src").rglob("*.tsx")]
    found = {
        "Watchdesk's own code": [file.read_text() for file in sorted(code) if ".test." not in file.name][::3],
        "Stack traces": [file.read_text() for file in sorted((FIXTURES / "stacks").iterdir())],
        "Python's language reference": [topics[name] for name in sorted(topics)][::2],
    }
    return [Text("en", genre, text, []) for genre, texts in found.items() for text in texts]


def false_hits_in_captures(bench: Bench) -> Counter[str]:
    """Import reshapes a capture, so what its masks stand for is found by revealing them."""
    watchdesk = bench.watchdesk("captures")
    people.set_up(watchdesk)
    watchdesk("import", *sorted((FIXTURES / "otlp").glob("*.pb")))
    files = [file for name in ("a2a", "langgraph", "mcp", "wexa") for file in sorted((FIXTURES / name).glob("*.json"))]
    watchdesk.add(
        *({"id": at, "status": "completed", "input": json.loads(f.read_text())} for at, f in enumerate(files))
    )
    places = [place for run in lines(watchdesk("export").stdout) for place in json.loads(run).get("protected", [])]
    places = [place for place in places if place["class"] == "sensitive"]
    uses, hits = Counter(place["fingerprint"] for place in places), Counter()
    for fingerprint, place in {place["fingerprint"]: place for place in places}.items():
        value = people.act(watchdesk, "reveal", place["id"], "--user=ada", "--reason=benchmark", give=["ada"]).stdout
        if not PERSONAL_IN_CAPTURES.fullmatch(value.strip()):
            hits[f"{place['kind']} (captures): ⟦{value.strip()}⟧ at {place['path']}"] = uses[fingerprint]
    return hits


def run(bench: Bench, part: str, list_mistakes: bool) -> None:
    results, real = mask(bench, part, generate(part)), mask(bench, "real", real_texts())
    report(part, results)
    captures = false_hits_in_captures(bench)
    table("Without personal data", "Texts", "Words", "False hits")
    without = [one for one in results + real if not one.of.labels]
    for genre in dict.fromkeys(one.of.genre for one in without):
        group = [one for one in without if one.of.genre == genre]
        words = sum(len(one.of.text.split()) for one in group)
        row(genre, f"{len(group):,}", f"{words:,}", sum(len(one.masks) for one in group))
    row("Captures of real frameworks", "", "", captures.total())
    if list_mistakes:
        print()
        for one in results + real:
            for label in one.of.labels:
                if label.kind != OPTIONAL and not one.hides(label):
                    one.show("missed", label)
            for hit in one.false_hits():
                one.show("false", hit)
        for hit in captures:
            print("false", hit)
