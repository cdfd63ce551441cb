import type { Virtualizer } from "@tanstack/react-virtual";
import { ArrowUp } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { count } from "../lib/format";
import { Button } from "./Button";

type Props<Row> = Omit<ComponentProps<"div">, "children"> & {
  virtual: Virtualizer<HTMLDivElement, Element>;
  rows: Row[];
  /** How many new rows are held back. */
  waiting: number;
  onShowNew: () => void;
  onPointing: (pointing: boolean) => void;
  cover: ReactNode;
  children: (row: Row, index: number) => ReactNode;
};

/** Draws the rows that are in sight. It holds the focus for them. */
export function ListBox<Row>({ virtual, rows, waiting, onShowNew, onPointing, cover, children, ...list }: Props<Row>) {
  return (
    <div className="list-body" onPointerEnter={() => onPointing(true)} onPointerLeave={() => onPointing(false)}>
      <div className="new-rows" role="status">
        {waiting > 0 && (
          <Button look="primary" icon={ArrowUp} onPress={onShowNew}>
            {count(waiting)} new
          </Button>
        )}
      </div>
      <div className="virtual" role="listbox" tabIndex={0} {...list}>
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index }) => rows[index] && children(rows[index], index))}
        </div>
      </div>
      {cover && <div className="list-cover">{cover}</div>}
    </div>
  );
}

type OptionProps = ComponentProps<"div"> & { index: number; total: number; height: number; selected: boolean };

export function Option({ index, total, height, selected, className, ...props }: OptionProps) {
  const aria = { role: "option", "aria-selected": selected, "aria-posinset": index + 1, "aria-setsize": total };
  const style = { top: index * height, height };
  return <div className={`list-row list-option ${className}`} style={style} {...aria} {...props} />;
}
