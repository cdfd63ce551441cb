import type { Host } from "../backend/backend";

/** These name parts of a system, a time or a size. A word, a user or a tag may be somebody's personal data. */
const PUBLIC_FIELDS =
  "status source agent type trigger model tool tool_error risk visibility environment revision problem is has saw " +
  "duration work_time wait_time tokens cost since until";
const PUBLIC_TERM = new RegExp(
  `(^| )-?(${PUBLIC_FIELDS.replaceAll(" ", "|")}):([\\w.,:<>=+/-]|"[\\w .-]*")*(?= |$)`,
  "g",
);

/** The parameters that hold what a person has typed, and whether a value may stand in a URL all the same. */
const TYPED: Record<string, (text: string) => boolean> = {
  q: (text) => text.replace(PUBLIC_TERM, "").trim() === "",
  execution: (text) => /^[0-9a-f]{16}$/.test(text),
};
const keyName = (parameter: string) => `${parameter}-key`;

export type Searches = ReturnType<typeof createSearches>;

/**
 * A browser keeps URLs in its history and sends them to proxies. So a random key stands in a URL for typed text, and
 * the text stays with the session, where a reload and another tab find it.
 */
export function createSearches(kept: Record<string, string>, keep: NonNullable<Host["searches"]>["keep"]) {
  const texts = new Map(Object.entries(kept));
  const keys = new Map([...texts].map(([key, text]) => [text, key]));
  const sent = new Set(texts.keys());

  function keyOf(text: string) {
    const key = keys.get(text) ?? crypto.randomUUID().slice(0, 8);
    keys.set(text, key);
    texts.set(key, text);
    return key;
  }

  return {
    /** `isUsed` says that the URL is about to be visited, and not only drawn as a link. */
    conceal(url: string, isUsed: boolean): string {
      const [path = "", search] = url.split("?");
      const params = new URLSearchParams(search);
      for (const [name, isPublic] of Object.entries(TYPED)) {
        const text = params.get(name);
        if (text === null || isPublic(text)) continue;
        const key = keyOf(text);
        params.delete(name);
        params.set(keyName(name), key);
        if (!isUsed || sent.has(key)) continue;
        sent.add(key);
        keep(key, text).catch(() => sent.delete(key));
      }
      return search ? `${path}?${params}` : path;
    },

    /** The query string with its texts, and whether one of them is not known here. */
    disclose(search: string): { search: string; isPartial: boolean } {
      const params = new URLSearchParams(search);
      let isPartial = false;
      for (const name of Object.keys(TYPED)) {
        const key = params.get(keyName(name));
        const text = key === null ? undefined : texts.get(key);
        if (text !== undefined) params.set(name, text);
        else if (key !== null) isPartial = true;
      }
      return { search: `?${params}`, isPartial };
    },

    forget(unwanted: (text: string) => boolean) {
      for (const [key, text] of texts) {
        if (!unwanted(text)) continue;
        texts.delete(key);
        keys.delete(text);
        if (sent.delete(key)) keep(key, "").catch(() => {});
      }
    },
  };
}
