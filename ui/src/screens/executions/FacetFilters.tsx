import { Check, ChevronDown } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, Menu, MenuItem, MenuTrigger, Popover } from "react-aria-components";
import { WordIcon } from "../../components/Badges";
import type { Choice, Facet, Field, Status } from "../../generated/types";
import { count } from "../../lib/format";
import { DEGRADED, lookUp, STATUSES, VISIBILITIES, type Word } from "../../lib/words";
import { Line } from "../../text/Marked";
import { editQuery } from "./editQuery";

type Filter = { field: Field; label: string; words?: Record<string, Word> };

const FILTERS: Filter[] = [
  { field: "status", label: "Status", words: { ...STATUSES, degraded: DEGRADED } },
  { field: "source", label: "Source" },
  { field: "agent", label: "Agent" },
  { field: "type", label: "Agent type" },
  { field: "visibility", label: "Visibility", words: VISIBILITIES },
];

function Choices({ filter: { field, label, words = {} }, choices }: { filter: Filter; choices: Choice[] }) {
  // While the menu is open its ticks answer at once, and its order holds although the counts change.
  const [ticked, setTicked] = useState(() => choices.filter((choice) => choice.selected).map((choice) => choice.value));
  const [opened] = useState(() => choices.map((choice) => choice.value));
  const counts = new Map(choices.map((choice) => [choice.value, choice.count]));
  const values = [...new Set([...opened, ...counts.keys()])];
  return (
    <Menu
      className="menu"
      aria-label={label}
      selectionMode="multiple"
      escapeKeyBehavior="none"
      selectedKeys={ticked}
      onSelectionChange={(keys) => {
        const chosen = values.filter((value) => keys === "all" || keys.has(value));
        setTicked(chosen);
        editQuery([field, chosen]);
      }}
      renderEmptyState={() => <p className="menu-note">No listed execution has one.</p>}
    >
      {values.map((value) => {
        const word = lookUp(words, value);
        const text = word?.label ?? (field === "visibility" ? "Not annotated" : value || "None");
        return (
          <MenuItem key={value} id={value} className="menu-item" textValue={text}>
            <span className="checkbox">
              <Check className="tick" />
            </span>
            {word && <WordIcon word={word} status={field === "status" ? (value as Status | "degraded") : undefined} />}
            <Line text={text} className="grow" />
            <span className="muted number small">{count(counts.get(value) ?? 0)}</span>
          </MenuItem>
        );
      })}
    </Menu>
  );
}

/** Holds a menu back until the counts are the current query's, or it would start from an older query's ticks. */
function OnceCurrent({ current, invalid, children }: { current: boolean; invalid: boolean; children: ReactNode }) {
  const [shown, setShown] = useState(current);
  if (current && !shown) setShown(true);
  return shown ? children : <p className="menu menu-note">{invalid ? "Correct the query first." : "Counting…"}</p>;
}

export function FacetFilters({ facets, current, invalid }: { facets: Facet[]; current: boolean; invalid: boolean }) {
  return FILTERS.map((filter) => {
    const choices = facets.find((facet) => facet.field === filter.field)?.choices ?? [];
    const selected = choices.filter((choice) => choice.selected).length;
    return (
      <MenuTrigger key={filter.field}>
        <Button className="button quiet filter" data-active={selected > 0}>
          {filter.label}
          {selected > 0 ? <span className="filter-count">{selected}</span> : <ChevronDown />}
        </Button>
        <Popover className="popover" placement="bottom start" offset={4} maxHeight={420}>
          <OnceCurrent current={current} invalid={invalid}>
            <Choices filter={filter} choices={choices} />
          </OnceCurrent>
        </Popover>
      </MenuTrigger>
    );
  });
}
