"""`watchdesk stats`."""


def test_a_breakdown_has_a_row_for_each_value_and_one_for_none(watchdesk):
    def run(name, status, **more):
        return {"id": name, "status": status, "started_at": 1, "ended_at": 3, "input_tokens": 5, **more}

    pay = {"id": "1", "kind": "tool", "name": "pay", "status": "failed"}
    watchdesk.add(
        run("a", "failed", metadata={"plan": "pro"}),
        run("b", "completed", metadata={"plan": "pro"}, steps=[pay], user_id="ada@example.org"),
        run("c", "completed"),
        run("d", "running"),
    )

    def rows(field, *keys):
        found = watchdesk.json("stats", "-status:running", "--by", field)
        return [[row[key] for key in keys] for row in found]

    figures = rows("meta.plan", "value", "runs", "failed", "degraded", "p95_ms", "tokens", "cost")
    assert figures == [["pro", 2, 1, 1, 2000, 10, None], [None, 1, 0, 0, 2000, 5, None]]
    assert rows("user", "value")[0][0].startswith("[masked:email:")
    assert watchdesk("stats", "--by", "tool").stdout.splitlines()[1].split()[:3] == ["pay", "1", "100.0%"]
    assert "meta.KEY" in watchdesk("stats", "--by", "plan", status=2).stderr
