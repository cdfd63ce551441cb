import type { Failure } from "../../generated/types";
import { SIGNED_OUT } from "../failure";

export const NO_ANSWER: Failure = {
  code: "busy",
  message: "the server did not answer, so it is not known whether this reached it",
  query: null,
};

export const ZONE_HEADER = "Watchdesk-Zone";
export const zone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

function parsed(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/** Gives a command's result, or throws its failure. A proxy in between may have answered with a page of its own. */
export function resultOf<Answer>(command: string, status: number, body: string): Answer {
  const answer = parsed(body);
  if (status === 200 && answer !== undefined) return answer as Answer;
  const isOwn = typeof answer === "object" && answer !== null && "code" in answer && "message" in answer;
  const cause = status === 413 ? "a proxy refused this as too large" : NO_ANSWER.message;
  const failure = isOwn ? answer : { ...NO_ANSWER, message: `${cause} (HTTP ${status})` };
  throw status === 401 && command !== "sign_in" ? { ...failure, code: SIGNED_OUT } : failure;
}

/** Sends once. Whether a command without an answer is worth repeating, only a person can say. */
export async function call<Answer>(command: string, args: object, signal?: AbortSignal): Promise<Answer> {
  const headers = { "Content-Type": "application/json", [ZONE_HEADER]: zone() };
  const [status, body] = await fetch(`/api/${command}`, { method: "POST", headers, body: JSON.stringify(args), signal })
    .then(async (answer) => [answer.status, await answer.text()] as const)
    .catch(() => Promise.reject(NO_ANSWER));
  return resultOf(command, status, body);
}
