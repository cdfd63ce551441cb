import { useQuery } from "@tanstack/react-query";
import { Check, ChevronRight, ListFilter } from "lucide-react";
import { useState } from "react";
import { Menu, MenuItem, Popover, SubmenuTrigger } from "react-aria-components";
import { currentPlace } from "../../app/navigation";
import { api, asFailure } from "../../backend";
import { IconButton } from "../../components/Button";
import { DropMenu } from "../../components/Menu";
import type { DimensionKey, FilterChoice } from "../../generated/types";
import { shortLabels } from "../../lib/marks";
import { nameOf, useDimensionKeys } from "./columns";
import { editKeyedQuery } from "./editQuery";

const PLAIN: [string, DimensionKey][] = [
  ["User", { field: "user", key: "" }],
  ["Tag", { field: "tag", key: "" }],
  ["Label", { field: "label", key: "" }],
];

function Ticks({ of, label, choices }: { of: DimensionKey; label: string; choices: FilterChoice[] }) {
  const [ticked, setTicked] = useState(() => choices.filter((choice) => choice.selected).map((choice) => choice.value));
  return (
    <Menu
      className="menu"
      aria-label={label}
      selectionMode="multiple"
      escapeKeyBehavior="none"
      autoFocus="first"
      selectedKeys={ticked}
      onSelectionChange={(keys) => {
        const chosen = choices.map((choice) => choice.value).filter((value) => keys === "all" || keys.has(value));
        setTicked(chosen);
        editKeyedQuery(of, chosen);
      }}
      renderEmptyState={() => <p className="menu-note">No recent execution has one.</p>}
    >
      {choices.map(({ value }) => (
        <MenuItem key={value} id={value} className="menu-item" textValue={value || "None"}>
          <span className="checkbox">
            <Check className="tick" />
          </span>
          <span className="line grow">{shortLabels(value).replace(/^<=/, "At most ").replace(/^=/, "") || "None"}</span>
        </MenuItem>
      ))}
    </Menu>
  );
}

/** It reads the query once, as it opens, so that its order holds while it is ticked. */
function Values({ of, label }: { of: DimensionKey; label: string }) {
  const { data, error } = useQuery({
    queryKey: ["filter choices", of],
    queryFn: () => api.filterChoices(currentPlace().query, of.field, of.key),
    gcTime: 0,
  });
  if (data) return <Ticks of={of} label={label} choices={data} />;
  const failure = error && asFailure(error);
  const note = failure?.code === "bad_query" ? "Correct the query first." : (failure?.message ?? "Loading…");
  return <p className="menu menu-note">{note}</p>;
}

function Fields() {
  const keyed = useDimensionKeys().map((of): [string, DimensionKey] => [nameOf(of), of]);
  return [...PLAIN, ...keyed].map(([label, of]) => (
    <SubmenuTrigger key={label}>
      <MenuItem id={label} className="menu-item" textValue={label}>
        <span className="line grow">{label}</span>
        <ChevronRight />
      </MenuItem>
      <Popover className="popover" offset={4} maxHeight={420}>
        <Values of={of} label={label} />
      </Popover>
    </SubmenuTrigger>
  ));
}

export function MoreFilters() {
  return (
    <DropMenu button={<IconButton icon={ListFilter} label="Filter by user, tag, label, score or metadata" />}>
      <Fields />
    </DropMenu>
  );
}
