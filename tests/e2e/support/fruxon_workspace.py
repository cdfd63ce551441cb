"""The state of a stand-in Fruxon workspace, and what its agents do. Shapes follow the SDK, fruxon 2.0.2."""

import itertools
import json
import time
import uuid
from dataclasses import dataclass, field

WAITING = "WAITING_FOR_ASYNC"
FINAL = {"COMPLETED", "FAILED", "CANCELLED", "REJECTED"}
# The real list is not published. A generous one catches a reason that is sent bare.
CONSENT = ("approve", "yes", "ok", "go ahead")
JSON_TEXT = '{\n  "items": "*all*"\n}'
DAY = 86_400_000


def now():
    return time.time_ns() // 1_000_000


class RefusalError(Exception):
    def __init__(self, status, detail=""):
        self.status, self.body = status, {"title": "Refused", "status": status, "detail": detail}


@dataclass
class Run:
    record: dict
    origin: str = "PRODUCTION"
    steps: list = field(default_factory=list)
    # Only the trace carries it.
    wait: dict | None = None
    result: dict | None = None
    pruned: bool = False

    @property
    def id(self):
        return self.record["id"]

    @property
    def status(self):
        return self.record["status"]

    def end(self, status="COMPLETED", reply=None):
        self.record |= {"status": status, "endTime": max(now(), self.record["startTime"] + 1)}
        self.wait = None
        if reply:
            self.result = {"parameters": {"user_query": self.record["subject"]}, "result": {"strValue": reply}}
        return self

    def park(self, kind, **wait):
        self.record |= {"status": WAITING, "endTime": None}
        self.wait, self.result = {"kind": kind, "waitingSince": now(), **wait}, None
        return self

    def trace(self):
        if self.status == "REJECTED":
            raise RefusalError(404)
        start, end = self.record["startTime"], self.record["endTime"] or 0
        model = {"providerId": "acme", "model": "m-1", "inputTokens": 910, "outputTokens": 64}
        model |= {"systemInstructions": [{"content": "Be brief."}]}
        model |= {"llmMessages": [{"role": "USER", "content": self.record["subject"]}]}
        times = {"startTime": start, "endTime": end, "duration": end - start}
        query = {"id": "s2", "type": "LLM_STEP", "displayName": "LLM Query", "llmStepTrace": model, **times}
        query |= {"steps": self.steps, "result": self.result and self.result["result"]}
        frame = {"id": "s1", "type": "FLOW_STEP", "displayName": "Agent", "steps": [query], **times}
        trace = {"agentId": self.record["agentId"], "startTime": start, "endTime": end, "traces": [frame]}
        return {"status": self.status, "runType": self.record["runType"], "waitingFor": self.wait, "trace": trace}

    def call(self, key, parameters, result):
        integration, tool = key.split(".")
        step = {"id": f"t{len(self.steps)}", "type": "TOOL", "displayName": tool.replace("_", " ").capitalize()}
        step |= {"status": "SUCCESS", "startTime": self.record["startTime"], "duration": 420, "result": result}
        step["toolTrace"] = {"tool": {"integrationId": integration, "id": tool}, "parameters": parameters}
        self.steps.append(step)
        return self


class Workspace:
    """`effects` lists the gated tools that ran, and the answers and skips that took."""

    def __init__(self):
        self.agents = [
            {"id": "refund-desk", "displayName": "Refund desk", "type": "CHAT", "enabled": True, "currentRevision": 7},
            {"id": "triage", "displayName": "Triage", "enabled": True, "currentRevision": 2},
        ]
        self.runs, self.approvals, self.questions, self.topics = {}, {}, {}, {}
        self.escalations, self.effects = [], []
        self.message_ids = itertools.count(8)

    def run(self, subject, agent="refund-desk", origin="PRODUCTION", parent=None, ago=5000, **record):
        """Adds a completed run, unless `record` says otherwise."""
        run_id, start = str(uuid.uuid4()), record.get("startTime", now() - ago)
        usual = {"id": run_id, "agentId": agent, "agentRevision": 7, "status": "COMPLETED", "subject": subject}
        usual |= {"startTime": start, "endTime": start + 1500, "trigger": {"type": "API"}}
        usual |= {"runType": "SUB_TASK" if parent else "ROOT", "parentExecutionRecordId": parent and parent.id}
        usual |= {"rootExecutionId": parent.record["rootExecutionId"] if parent else run_id}
        usual |= {"deliveryStatus": "NOT_APPLICABLE", "inputTokens": 910, "outputTokens": 64, "totalCost": 0.0031}
        self.runs[run_id] = run = Run(usual | record, origin)
        if run.status == "COMPLETED":
            run.result = {"parameters": {"user_query": subject}, "result": {"strValue": f"Done: {subject}"}}
        return run

    def gate(self, run, arguments, message="Refund this order?"):
        """Parks the run on an approval, and returns that."""
        approval = {"id": str(uuid.uuid4()), "agentId": run.record["agentId"], "executionRecordId": run.id}
        approval |= {"status": "PENDING", "gateType": "PROMPT_TOOL", "stepIdentifier": "main", "toolKey": "shop.refund"}
        approval |= {"outboundMessage": message, "proposedParameters": arguments, "authorizedApprovers": []}
        self.approvals[approval["id"]] = approval | {"createdAt": now(), "expiresAt": now() + DAY}
        run.park("APPROVAL", approvalRequestId=approval["id"])
        return self.approvals[approval["id"]]

    def topic(self, participant, agent="refund-desk"):
        topic = {"id": str(uuid.uuid4()), "agentId": agent, "participantId": participant, "messages": []}
        self.topics[topic["id"]] = topic | {"createdAt": now() - DAY, "lastActivityAt": now()}
        return self.topics[topic["id"]]

    def say(self, topic, author, content, run=None):
        role = "ASSISTANT" if author in ("AGENT", "HUMAN_OPERATOR") else "USER"
        message = {"id": str(next(self.message_ids)), "role": role, "author": author, "content": content}
        message |= {"createdAt": now(), "sessionId": f"ts_{topic['participantId']}"}
        topic["messages"].append(message | {"executionRecordId": run and run.id})

    def consult(self, run, question):
        topic = self.topic("finance", run.record["agentId"])
        self.say(topic, "AGENT", question)
        return run.park("CONSULT", displayName="Finance", topicId=topic["id"])

    def ask(self, question, items, **more):
        row = {"id": f"bq-{len(self.questions)}", "agentId": "triage", "question": question, "slotName": "finance"}
        row |= {"delivery": "QUEUE_ONLY", "batchStatus": "OPEN", "triggerName": "Invoices", "createdAt": now()}
        self.questions[row["id"]] = row | {"expiresAt": now() + DAY, "waitingCount": len(items), "items": items} | more
        return self.questions[row["id"]]

    def escalate(self, reason, status="AWAITING_PICKUP"):
        row = {"status": status, "eventId" if status == "DEGRADED" else "bridgeId": str(uuid.uuid4())}
        self.escalations.append(row | {"agentId": "triage", "reason": reason, "ageAnchorAt": now()})

    def tree(self, run):
        def below(member, depth):
            yield member.record | {"depth": depth}
            for child in self.runs.values():
                if child.record["parentExecutionRecordId"] == member.id:
                    yield from below(child, depth + 1)

        root = self.runs[run.record["rootExecutionId"]]
        nodes = list(below(root, 0))
        totals = {"runs": len(nodes), "truncatedByRetention": root.pruned}
        return {"rootExecutionId": root.id, "nodes": nodes, "totals": totals}

    def respond(self, approval, text):
        if approval["status"] != "PENDING":
            raise RefusalError(409)
        approves = text.lower().startswith(CONSENT)
        approval |= {"status": "RESPONDED", "decision": "APPROVE" if approves else "REJECT", "responseText": text}
        run = self.runs[approval["executionRecordId"]]
        if approves:
            self.effects.append((approval["toolKey"], approval["proposedParameters"]))
            run.call(approval["toolKey"], approval["proposedParameters"], {"strValue": "refunded"})
        run.end(reply="Refunded." if approves else "Not refunded.")
        return approval

    def cancel_approval(self, approval):
        if approval["status"] != "PENDING":
            raise RefusalError(409)
        approval["status"] = "CANCELLED"
        self.runs[approval["executionRecordId"]].end("FAILED")
        return approval

    def cancel_run(self, run):
        if run.status in FINAL:
            raise RefusalError(409)
        if run.status != WAITING:
            self.effects.append(("asked to stop", run.id))
            return 202
        if approval := self.approvals.get(run.wait.get("approvalRequestId")):
            approval["status"] = "CANCELLED"
        run.end("CANCELLED")
        return 204

    def cancel_wait(self, run):
        if not run.wait or run.wait["kind"] != "CONSULT":
            raise RefusalError(400 if run.wait else 404)
        self.effects.append(("skipped", run.id))
        run.end(reply="Went on without an answer.")
        return 204

    def answer(self, question, text):
        """Prose answers the items that it names."""
        if question["batchStatus"] != "OPEN":
            raise RefusalError(409)
        named = json.loads(text)["answers"] if text.startswith("{") else text
        left = [item for item in question["items"] if item not in named]
        if left == question["items"]:
            raise RefusalError(400)
        self.effects.append(("answered", text))
        question |= {"items": left, "waitingCount": len(left), "batchStatus": "OPEN" if left else "RESOLVED"}
        return question

    def stream(self, agent, body):
        """The events of a new run. Its query chooses what it does."""
        query = body["parameters"]["user_query"]
        run = self.run(query, agent, ago=0, environmentSlug=body.get("environmentSlug"))
        done = {"executionRecordId": run.id, "sessionId": body.get("sessionId", f"ts_{run.id[:8]}")}
        tool = {"tool": {"name": "find_order", "integrationId": "shop"}, "displayName": "Find order"}
        events = [("status", {"status": "thinking"}), ("tool_call", {"id": "c1", "arguments": {}, "toolTrace": tool})]
        events += [("hologram", {}), ("text", {"chunk": "Done: "}), ("text", {"chunk": query})]
        if "refund" in query:
            approval = self.gate(run, {"order": "5512"})
            return [*events, ("done", done | {"status": "WaitingForHuman", "humanApprovalRequestId": approval["id"]})]
        if "total" in query:
            run.result["result"] = {"jsonValue": {"total": 48, "to": "mira@example.com"}}
            events.append(("text", {"chunk": f"\n{JSON_TEXT}"}))
        if "cancel" in query:
            run.end("CANCELLED")
        if "fail" in query:
            run.end("FAILED")
            return [*events, ("error", {"message": "The model is out of quota."})]
        return events if "hang up" in query else [*events, ("done", done | {"trace": {"agentId": agent}})]
