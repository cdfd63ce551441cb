import { ArrowDown, ArrowUp, Check, RefreshCw } from "lucide-react";
import { Menu, MenuItem, MenuSection, MenuTrigger, Popover, Separator } from "react-aria-components";
import { useClock } from "../../app/context";
import { useFigure, useSources } from "../../app/data";
import { adjust, usePlace } from "../../app/navigation";
import { Button } from "../../components/Button";
import type { Sort } from "../../generated/types";
import { plural } from "../../lib/format";

const SORTS: Record<Sort, string> = { time: "Time", duration: "Duration", tokens: "Tokens", cost: "Cost" };

function SortMenu() {
  const { sort, ascending } = usePlace();
  const item = (id: string, label: string, onAction: () => void) => (
    <MenuItem key={id} id={id} className="menu-item" textValue={label} onAction={onAction}>
      <Check className="tick" />
      {label}
    </MenuItem>
  );
  return (
    <MenuTrigger>
      <Button look="quiet" icon={ascending ? ArrowUp : ArrowDown} aria-label={`Sort: ${SORTS[sort]}`}>
        {SORTS[sort]}
      </Button>
      <Popover className="popover" placement="bottom end" offset={4}>
        <Menu className="menu">
          <MenuSection aria-label="Sort by" selectionMode="single" selectedKeys={[sort]}>
            {Object.entries(SORTS).map(([id, label]) => item(id, label, () => adjust({ sort: id as Sort })))}
          </MenuSection>
          <Separator className="menu-line" />
          <MenuSection aria-label="Direction" selectionMode="single" selectedKeys={[ascending ? "up" : "down"]}>
            {item("down", sort === "time" ? "Newest first" : "Highest first", () => adjust({ ascending: false }))}
            {item("up", sort === "time" ? "Oldest first" : "Lowest first", () => adjust({ ascending: true }))}
          </MenuSection>
        </Menu>
      </Popover>
    </MenuTrigger>
  );
}

function SortColumn({ by, label }: { by: Sort; label: string }) {
  const { sort, ascending } = usePlace();
  return (
    <button
      type="button"
      className={`cell-${by}`}
      aria-pressed={sort === by}
      onClick={() => adjust({ sort: by, ascending: sort === by && !ascending })}
    >
      {sort === by && (ascending ? <ArrowUp /> : <ArrowDown />)} {label}
    </button>
  );
}

/** Column titles where the list is wide, and a sort menu where it is narrow. */
export function ListHeader() {
  const { zone } = useClock();
  return (
    <>
      <div className="list-columns">
        <span>Status</span>
        <span>Execution</span>
        <span className="cell-source">Source</span>
        <span>Visibility</span>
        <SortColumn by="time" label="Started" />
        <SortColumn by="duration" label="Duration" />
        <SortColumn by="tokens" label="Tokens" />
        <SortColumn by="cost" label="Cost" />
      </div>
      <div className="list-sort" title={`Times are in ${zone}`}>
        <span className="grow">Executions</span>
        <SortMenu />
      </div>
    </>
  );
}

export function ListFooter({ total }: { total: number | null }) {
  const unindexed = useFigure("unindexed");
  const { zone } = useClock();
  const syncing = useSources().data?.fetched.find((source) => source.progress);
  return (
    <footer className="list-footer">
      <span className="number">{total !== null && plural(total, "execution")}</span>
      <span className="line grow">
        {unindexed > 0 ? (
          <span title={`Text search does not cover ${plural(unindexed, "record")} yet.`}>
            <RefreshCw /> Search is catching up
          </span>
        ) : (
          syncing && (
            <>
              <RefreshCw /> Syncing {syncing.config.name}
            </>
          )
        )}
      </span>
      <span className="line">Times in {zone}</span>
    </footer>
  );
}
