import { ArrowDown, ArrowUp, RefreshCw } from "lucide-react";
import { MenuSection, Separator } from "react-aria-components";
import { useClock } from "../../app/context";
import { useFigure, useSources } from "../../app/data";
import { adjust, usePlace } from "../../app/navigation";
import { Button } from "../../components/Button";
import { DropMenu, Item } from "../../components/Menu";
import type { Column, Sort } from "../../generated/types";
import { plural } from "../../lib/format";
import { COLUMNS, useColumns } from "./columns";

const SORTS: Record<Sort, string> = { time: "Time", duration: "Duration", tokens: "Tokens", cost: "Cost" };

function SortMenu() {
  const { sort, ascending } = usePlace();
  const [down, up] = sort === "time" ? ["Newest first", "Oldest first"] : ["Highest first", "Lowest first"];
  const button = (
    <Button look="quiet" icon={ascending ? ArrowUp : ArrowDown} aria-label={`Sort: ${SORTS[sort]}`}>
      {SORTS[sort]}
    </Button>
  );
  return (
    <DropMenu button={button}>
      <MenuSection aria-label="Sort by" selectionMode="single" selectedKeys={[sort]}>
        {Object.entries(SORTS).map(([id, label]) => (
          <Item key={id} id={id} label={label} onAction={() => adjust({ sort: id as Sort })} />
        ))}
      </MenuSection>
      <Separator className="menu-line" />
      <MenuSection aria-label="Direction" selectionMode="single" selectedKeys={[ascending ? "up" : "down"]}>
        <Item id="down" label={down} onAction={() => adjust({ ascending: false })} />
        <Item id="up" label={up} onAction={() => adjust({ ascending: true })} />
      </MenuSection>
    </DropMenu>
  );
}

const isSort = (column: string): column is Sort => column in SORTS;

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
  const { words, keyed, figures } = useColumns();
  const title = (column: Column) =>
    isSort(column) ? (
      <SortColumn key={column} by={column} label={COLUMNS[column].label} />
    ) : (
      <span key={column} className={`line cell-${column}`}>
        {COLUMNS[column].label}
      </span>
    );
  return (
    <>
      <div className="list-columns">
        <span>Status</span>
        <span className="line">Asked and answered</span>
        <span>Agent</span>
        {words.map(title)}
        {keyed.map((name) => (
          <span key={name} className="line" title={name}>
            {name.slice(name.indexOf(".") + 1)}
          </span>
        ))}
        {figures.map(title)}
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
