import { useEffect, useMemo, useRef, useState } from "react";
import { useMayConfigure } from "../../../access/roles";
import { changeConfig } from "../../../app/data";
import { type Rows, removeWithUndo } from "../../../app/undo";
import { api } from "../../../backend";
import type { Masking, Rule, VisibilityRule } from "../../../generated/types";

type Row = { rules: Rule; allow: string; visibility: VisibilityRule };
type Lists = { [List in keyof Row]: Row[List][] };

const KEYS: { [List in keyof Row]: (row: Row[List]) => string } = {
  rules: (rule) => JSON.stringify([rule.key, rule.path, rule.pattern, rule.value, rule.source, rule.name, rule.class]),
  visibility: (rule) => JSON.stringify([rule.kind, rule.key, rule.path, rule.source, rule.treatment]),
  allow: (entry) => entry,
};

export type Draft = NonNullable<ReturnType<typeof useDraft>>;

/** The masking settings with the edits that are not saved yet. Those wait out a lock, unseen. */
export function useDraft(saved: Masking | undefined) {
  const may = useMayConfigure();
  // Only the parts that differ, so that saving keeps what changed elsewhere.
  const [edits, setEdits] = useState<Partial<Masking>>({});
  const masking = useMemo(() => saved && (may ? { ...saved, ...edits } : saved), [saved, edits, may]);
  // An undo comes many renders after its removal.
  const latest = useRef({ may, edits, saved });
  useEffect(() => {
    latest.current = { may, edits, saved };
  });
  if (!saved || !masking) return undefined;

  function change(part: Partial<Masking>) {
    const now = latest.current.saved;
    const differs = ([name, value]: [string, unknown]) =>
      JSON.stringify(value) !== JSON.stringify(now?.[name as keyof Masking]);
    setEdits((old) => Object.fromEntries(Object.entries({ ...old, ...part }).filter(differs)));
  }

  function remove<List extends keyof Row>(list: List, row: Row[List], name: (wasSaved: boolean) => string) {
    const key = KEYS[list];
    const of = (lists: Partial<Lists> | undefined) => lists?.[list] as Row[List][] | undefined;
    const wasSaved = of(saved)?.some((other) => key(other) === key(row)) ?? false;
    const inDraft: Rows<Row[List]>["change"] = async (edit) => {
      if (!latest.current.may) throw new Error("Only an admin can change what is masked.");
      change({ [list]: edit(of(latest.current.edits) ?? of(latest.current.saved) ?? []) });
    };
    // A removal that has been saved since is taken back in the saved settings too.
    const putBack: typeof inDraft = async (edit) => {
      const stored = of((await api.config()).masking) ?? [];
      if (wasSaved && edit(stored) !== stored)
        await changeConfig((now) => ({ masking: { ...now.masking, [list]: edit(of(now.masking) ?? []) } }));
      if (!wasSaved || list in latest.current.edits) await inDraft(edit);
    };
    return removeWithUndo({ key, name: () => name(wasSaved), change: inDraft, restore: putBack }, row);
  }

  return {
    masking,
    unsaved: JSON.stringify(masking) !== JSON.stringify(saved),
    change,
    remove,
    discard: () => setEdits({}),
    async save() {
      await changeConfig((now) => ({ masking: { ...now.masking, ...edits } }));
      setEdits({});
    },
  };
}
