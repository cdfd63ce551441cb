"""The course of a soak."""

import itertools
import json
import random
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing, contextmanager

from support.deciding import Desk
from support.soak import verdict
from support.soak.chores import Chores
from support.soak.memory import Memory
from support.soak.setting import Setting
from support.soak.traffic import PROTOCOLS, SDKS, Exporter, GatedAgent, Person, TimedSender
from support.window import Window

# A shorter soak is over before the caches are full.
MINUTES_TO_JUDGE_MEMORY = 5


@contextmanager
def noting_failure(setting, what):
    """A soak that has failed still tells all that it can."""
    try:
        yield
    except Exception as error:
        setting.fail(f"{what}: {error!r:.1000}")


@contextmanager
def repeating(setting, work, every):
    """On a thread of its own, and at least once."""
    done = threading.Event()

    def repeat():
        with noting_failure(setting, work.__name__):
            work()
            while not done.wait(every):
                work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Soak:
    def __init__(self, setting, minutes):
        self.setting, self.minutes, self.runs_before = setting, minutes, setting.count()
        # A database may have been soaked before.
        self.tag = "soak-" + "".join(random.choices("bcdfgh", k=5))

    def run(self):
        setting, seconds, program = self.setting, self.minutes * 60, self.setting.binaries / "watchdesk-desktop"
        with ExitStack() as running:
            window = Window.on(setting.watchdesk, setting.folder, link="watchdesk://inbox", program=program)
            running.enter_context(closing(window)).find("nav button")
            self.memory = Memory(program, setting.watchdesk.data_dir)
            self.agent = GatedAgent(setting, window.listen, self.tag)
            running.enter_context(self.agent.client)
            self.person, self.exporters = Person(Desk(window, setting.watchdesk), self.agent.source), []
            for sdk, protocol in itertools.product(SDKS, PROTOCOLS):
                self.exporters.append(Exporter(setting, sdk, protocol, window.listen, self.tag))
                running.callback(self.exporters[-1].finish)
            self.chores = Chores(setting, [exporter.source for exporter in self.exporters])
            self.sender = TimedSender(window.listen, self.chores)
            # They end in the reverse order, so the person is there for the agent's last request.
            for work, every in [
                (self.person.decide, 2),
                (self.person.browse, 10),
                (self.agent.add_note, min(10, seconds / 5)),
                (self.agent.look_up, 1),
                (self.sender.send, 0.5),
                (self.watch, 1),
                (self.report_progress, 60),
            ]:
                running.enter_context(repeating(setting, work, every))
            deadline = time.monotonic() + seconds
            with noting_failure(setting, "a chore"):
                self.chores.take_turns(deadline, rest=seconds / 45)
            setting.ending.wait(deadline - time.monotonic())
            setting.say("the senders finish")

    def watch(self):
        self.memory.sample()
        for exporter in self.exporters:
            exporter.look()

    def report_progress(self):
        spans = sum(len(exporter.spans()) for exporter in self.exporters)
        memory = sum(window for window, _ in self.memory.samples[-1:])
        self.setting.say(
            f"{spans} spans, {len(self.agent.calls)} gate calls, {len(self.person.decisions)} decisions; "
            f"longest wait {max(self.sender.longest.copy().values(), default=0):.2f} s; "
            f"memory {memory:.0f} MiB; database {self.setting.megabytes():.0f} MB"
        )

    def longest_wait(self, chore):
        return f"{self.sender.longest[chore]:.2f}" if chore in self.sender.longest else "none sent"

    def report(self):
        self.report_progress()
        print("\n| Chore | Seconds each time | A sender's longest wait each time |\n| --- | --- | --- |")
        for name, times in self.chores.seconds.items():
            waits = ", ".join(self.longest_wait((name, turn)) for turn in range(len(times)))
            print(f"| {name} | {', '.join(f'{seconds:.1f}' for seconds in times)} | {waits} |")
        print(f"| no chore | | {self.longest_wait(None)} |")
        print("\nResident MiB, the median of each fifth:")
        for column, name in enumerate(["the window's process", "its web view"]):
            print(f"  {name}: {', '.join(f'{value:.0f}' for value in self.memory.fifths(column))}")
        slowest = (f"{name} {seconds:.2f} s" for name, seconds in self.person.slowest.items())
        print(f"The person's slowest: {', '.join(slowest)}\n", flush=True)

    def faults(self):
        setting, runs, stored = self.setting, defaultdict(list), 0
        timed = {trace for trace, _ in self.sender.sent}
        for run in map(json.loads, setting.run("export", "since:1d").splitlines()):
            source = "the timed sender" if run["id"] in timed else run["source"]
            if run["id"] in timed or source.startswith(self.tag):
                runs[source].append(run)
                stored += 1
        for exporter in self.exporters:
            if complaints := exporter.log.read_text().splitlines():
                setting.say(f"{exporter.source} logged {len(complaints)} lines, at last: {complaints[-1]}")
            yield from verdict.of_spans(exporter.source, exporter.spans(), runs[exporter.source], self.chores)
        yield from verdict.of_spans("the timed sender", self.sender.sent, runs["the timed sender"], self.chores)
        yield from verdict.of_gate(self.agent, runs[self.agent.source])
        yield from verdict.of_decisions(self.person, self.agent, setting.rows("audit"))
        if (left := setting.count() - stored) != self.runs_before - self.chores.pruned:
            yield f"{left} earlier runs are left of {self.runs_before}, after {self.chores.pruned} were pruned"
        if self.minutes >= MINUTES_TO_JUDGE_MEMORY and not self.memory.is_flat():
            yield "the window's memory has grown"


def soak(folder, binaries, minutes, megabytes):
    """Returns what went wrong."""
    setting = Setting(folder, binaries)
    setting.prepare(megabytes)
    if not minutes:
        return []
    course = Soak(setting, minutes)
    with noting_failure(setting, "the soak"):
        course.run()
    with noting_failure(setting, "the report"):
        course.report()
    with noting_failure(setting, "counting"):
        for fault in course.faults():
            setting.fail(fault)
    for command in (["check"], ["audit", "verify"]):
        with noting_failure(setting, " ".join(command)):
            setting.say(f"{' '.join(command)}: {setting.run(*command).strip()}")
    if not setting.faults:
        setting.say("Every span, gate call and decision is there exactly once, apart from the runs that were erased.")
    return setting.faults
