"""What the agent does, whichever SDK serves it. The first word of a task's request picks the script."""

import asyncio
from collections import defaultdict

FORM = {
    "type": "object",
    "properties": {"boxes": {"type": "integer", "minimum": 1}, "note": {"type": "string"}, "rush": {"type": "boolean"}},
    "required": ["boxes"],
}
GREETING = "Hello from the order desk."
PIECES = ["Write to noor.", "haddad@exa", "mple.net today."]
LETTER = "Charge 4929 1735 8206 4411, then write to Ylva.Quarnstrom@example.net about order 1042."
WAREHOUSE = "Which warehouse should ship order 1042?"
QUESTIONS = {
    "ask": [[WAREHOUSE]],
    "slow": [[WAREHOUSE]],
    "quiet": [[WAREHOUSE]],
    "form": [["How many boxes?", {"schema": FORM}]],
    "twice": [["Refund 5 EUR?"], ["Also close the account?"]],
    "again": [["Are you sure?"], ["Are you sure?"]],
}

scripts = {}
# For each task, the answers that the tool has acted on.
effects = defaultdict(list)
released = defaultdict(asyncio.Event)


async def send_in_pieces(task, way, size, updater, say, parts):
    pieces = [LETTER[at : at + int(size)] for at in range(0, len(LETTER), int(size))]
    if way == "parts":
        return await updater.complete(say(*pieces))
    if way == "question":
        return await updater.requires_input(say(*pieces))
    for at, piece in enumerate(pieces):
        if way in ("messages", "stalling"):
            await updater.start_work(say(piece))
        else:
            artifact = "letter" if way == "chunks" else f"letter-{at}"
            await updater.add_artifact(parts(piece), artifact_id=artifact, append=way == "chunks" and at > 0)
        if way == "stalling" and at == 1:
            await released[task].wait()
    await updater.complete(say("Done."))


async def work(task, given, updater, say, parts):
    """`say` makes a message and `parts` a list of parts, each from texts and dicts."""
    if task not in scripts:
        script = scripts[task] = given.split()[0]
        await updater.start_work(say("Looking at order 1042."))
        if script == "fail":
            return await updater.failed(say("Ledger 7 is locked."))
        if script == "auth":
            return await updater.requires_auth(say("Sign in to the carrier at https://carrier.example.test/login."))
        if script == "pieces":
            for at, piece in enumerate(PIECES):
                await updater.add_artifact(parts(piece), artifact_id="letter", append=at > 0)
        if script == "tokens":
            for piece in PIECES:
                await updater.start_work(say(piece))
        if script == "cut":
            return await send_in_pieces(task, *given.split()[1:], updater, say, parts)
        if script == "work":
            await released[task].wait()
    else:
        effects[task].append(given)
        if scripts[task] == "quiet":
            # The state stays input-required while it works.
            await updater.add_artifact(parts("Packing."), name="progress")
            await released[task].wait()
        await updater.start_work(say("Applying your answer."))
        if scripts[task] == "slow":
            await released[task].wait()
    if questions := QUESTIONS.get(scripts[task], [])[len(effects[task]) :]:
        return await updater.requires_input(say(*questions[0]))
    await updater.add_artifact(parts("Order 1042 handled.", {"boxes": 3}), name="receipt")
    await updater.complete(say("Done."))
