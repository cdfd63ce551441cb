import { Download, Ellipsis } from "lucide-react";
import { Header, MenuSection, Separator } from "react-aria-components";
import { changePreferences } from "../../app/data";
import { reportExport } from "../../app/exporting";
import { currentPlace } from "../../app/navigation";
import { useShortcut } from "../../app/shortcuts";
import { api } from "../../backend";
import { IconButton } from "../../components/Button";
import { DropMenu, Item } from "../../components/Menu";
import { ALL_COLUMNS, COLUMNS, useColumns } from "./columns";

/** `asOf` leaves out what the list itself still holds back. */
export function ListMenu({ asOf }: { asOf: number | null }) {
  const columns = useColumns();
  function save(csv: boolean) {
    const { query, sort, ascending } = currentPlace();
    reportExport(api.exportList({ query, sort, ascending, as_of: asOf, after: null, limit: 0 }, csv));
  }
  useShortcut("exportCsv", () => save(true));
  useShortcut("exportLines", () => save(false));
  return (
    <DropMenu button={<IconButton icon={Ellipsis} label="Export and columns" />}>
      <Item icon={Download} label="Export the list as CSV…" onAction={() => save(true)} />
      <Item icon={Download} label="Export the list as JSON Lines…" onAction={() => save(false)} />
      <Separator className="menu-line" />
      <MenuSection selectionMode="multiple" selectedKeys={columns} shouldCloseOnSelect={false}>
        <Header className="menu-note small">Columns of the wide list</Header>
        {ALL_COLUMNS.map((column) => (
          <Item
            key={column}
            id={column}
            label={COLUMNS[column].label}
            onAction={() =>
              changePreferences((saved) => {
                const shown = saved.columns ?? columns;
                return { columns: shown.includes(column) ? shown.filter((one) => one !== column) : [...shown, column] };
              })
            }
          />
        ))}
      </MenuSection>
    </DropMenu>
  );
}
