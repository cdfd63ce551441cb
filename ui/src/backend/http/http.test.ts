import { expect, test } from "vitest";
import { asFailure, isSignedOut } from "../failure";
import { resultOf } from "./call";
import { takeEvents } from "./stream";

function failureOf(command: string, status: number, body: string) {
  try {
    return { result: resultOf(command, status, body) };
  } catch (error) {
    return { message: asFailure(error).message, signedOut: isSignedOut(error) };
  }
}

test("events are whole wherever the stream is cut", () => {
  const stream = ':\n\nevent: inbox\ndata: null\n\n: still here\n\nevent: export\ndata: {"written":2}\n\n';
  for (let cut = 0; cut <= stream.length; cut++) {
    const [first, rest] = takeEvents(stream.slice(0, cut));
    const [second, left] = takeEvents(rest + stream.slice(cut));
    expect([...first, ...second]).toEqual([
      ["inbox", null],
      ["export", { written: 2 }],
    ]);
    expect(left).toBe("");
  }
});

test("401 ends the session, but for a wrong passphrase", () => {
  const body = '{"code":"refused","message":"no","query":null}';
  expect(failureOf("inbox", 401, body)).toEqual({ message: "no", signedOut: true });
  expect(failureOf("sign_in", 401, body)).toEqual({ message: "no", signedOut: false });
  expect(failureOf("reveal", 403, body)).toEqual({ message: "no", signedOut: false });
});

test.each([200, 502])("a proxy's page with status %i is no answer", (status) => {
  expect(failureOf("decide", status, "<html>")).toEqual({
    message: expect.stringMatching(/not known/),
    signedOut: false,
  });
});
