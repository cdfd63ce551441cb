"""What the agents in this folder share. Each runs after the lines that `watchdesk connect` gives for its framework."""

AGENT = "order_desk"
MODEL = "scripted-mini"
INSTRUCTIONS = "Look the order up before you answer."
CONVERSATION, USER = "visit-7", "u-4711"
QUESTIONS = ["Where is order 1042?", "Please cancel order 2077."]

timed_out = set()


def find_order(order_id: str) -> dict:
    """Finds an order and who placed it."""
    if order_id == "1042" and order_id not in timed_out:
        timed_out.add(order_id)
        raise TimeoutError("The warehouse did not answer")
    return {"order_id": order_id, "customer": {"name": "Mira Okafor", "email": "mira.okafor@example.org"}}
