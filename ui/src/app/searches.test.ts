import { expect, test } from "vitest";
import { createSearches } from "./searches";

const urlOf = (name: string, text: string) => `/list?${new URLSearchParams({ sort: "cost", [name]: text })}`;
const searchOf = (url: string) => url.slice(url.indexOf("?"));

function session() {
  const kept: Record<string, string> = {};
  const keep = async (key: string, text: string) =>
    void (text ? Object.assign(kept, { [key]: text }) : delete kept[key]);
  return { kept, openTab: () => createSearches(kept, keep) };
}

test.each([
  ["q", 'status:failed,cancelled -tool:search agent:"Refund desk" since:2026-12-01T10:00+01:00 duration:>30s'],
  ["execution", "0123456789abcdef"],
])("%s=%s can be shared", (name, text) => {
  expect(session().openTab().conceal(urlOf(name, text), true)).toBe(urlOf(name, text));
});

test.each([
  ["q", "mira"],
  ["q", "status:failed mira since:7d"],
  ["q", "user:mira"],
  ["q", "meta.name:mira"],
  ["q", "agent:mira@example.org"],
  ["q", '"mira status:failed"'],
  ["q", "mira:status:failed"],
  ["execution", "mira"],
])("%s=%s stays out of the URL, and comes back in this session alone", (name, text) => {
  const { openTab } = session();
  const url = openTab().conceal(urlOf(name, text), true);
  expect(url).toMatch(new RegExp(`^/list\\?sort=cost&${name}-key=[0-9a-f]{8}$`));
  expect(new URLSearchParams(openTab().disclose(searchOf(url)).search).get(name)).toBe(text);
  expect(session().openTab().disclose(searchOf(url)).isPartial).toBe(true);
});

test("the session gets no text of a link that is only drawn, and loses a forgotten one", () => {
  const { kept, openTab } = session();
  const tab = openTab();
  tab.conceal(urlOf("q", "drawn"), false);
  const url = tab.conceal(urlOf("q", "mira"), true);
  expect(Object.values(kept)).toEqual(["mira"]);
  tab.forget((text) => text === "mira");
  expect([kept, tab.disclose(searchOf(url)).isPartial]).toEqual([{}, true]);
});
