"""Runs the lines that `watchdesk connect` gives, which are those that the window shows."""

import subprocess
from contextlib import closing

from support.programs import PATIENCE, ROOT, environment
from support.scripted_model import ScriptedModel

PYTHON_AGENTS = ROOT / "tests/agents/instrumented"
NODE_AGENTS = ROOT / "tests/agents/instrumented-js"


def lines(watchdesk, framework, listen="127.0.0.1:4318"):
    """The text of each part, by its kind."""
    return {part["kind"]: part["text"] for part in watchdesk.json("connect", framework, "--listen", listen)["parts"]}


def python():
    env = environment({"REQUIREMENTS": PYTHON_AGENTS / "requirements.txt"})
    found = subprocess.run([ROOT / "scripts/setup.sh", "python-path"], env=env, capture_output=True, check=True)
    return found.stdout.decode().strip()


def run_agent(parts, agent):
    """Runs an agent's file after the lines, against a scripted model. Returns the statuses that the model gave."""
    is_node = agent.suffix == ".mjs"
    program = f"{parts.get('javascript' if is_node else 'python', '')}\n{agent.read_text()}"
    command = ["node", "--input-type=module"] if is_node else [python(), "-"]
    with closing(ScriptedModel()) as model:
        providers = {
            "OPENAI_BASE_URL": f"{model.url}/v1",
            "OPENAI_API_KEY": "unused",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GOOGLE_API_KEY": "unused",
            # Should its lines fail to turn that off, LangSmith's own export goes nowhere else.
            "LANGSMITH_ENDPOINT": model.url,
        }
        done = subprocess.run(
            ["bash", "-ec", f'{parts["environment"]}\nexec "$@"', "bash", *command],
            input=program,
            env=environment(providers),
            cwd=agent.parent,
            capture_output=True,
            text=True,
            timeout=PATIENCE * 3,
        )
    assert done.returncode == 0, done.stderr
    return model.statuses
