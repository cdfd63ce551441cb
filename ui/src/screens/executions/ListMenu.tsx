import { Download, Ellipsis } from "lucide-react";
import { Header, MenuSection, Separator } from "react-aria-components";
import { changePreferences } from "../../app/data";
import { reportExport } from "../../app/exporting";
import { currentPlace } from "../../app/navigation";
import { useShortcut } from "../../app/shortcuts";
import { host } from "../../backend";
import { IconButton } from "../../components/Button";
import { DropMenu, Item } from "../../components/Menu";
import { ALL_COLUMNS, COLUMNS, nameOf, useColumns, useDimensionKeys } from "./columns";

const toggled = <T,>(all: T[], one: T) => (all.includes(one) ? all.filter((other) => other !== one) : [...all, one]);

function KeyedColumns({ chosen }: { chosen: string[] }) {
  const names = [...new Set([...useDimensionKeys().map(nameOf), ...chosen])];
  if (names.length === 0) return null;
  return (
    <MenuSection selectionMode="multiple" selectedKeys={chosen} shouldCloseOnSelect={false}>
      <Header className="menu-note small">Scores and metadata</Header>
      {names.map((name) => (
        <Item
          key={name}
          id={name}
          label={name}
          onAction={() => changePreferences((saved) => ({ keyed_columns: toggled(saved.keyed_columns, name) }))}
        />
      ))}
    </MenuSection>
  );
}

/** `asOf` leaves out what the list itself still holds back. */
export function ListMenu({ asOf }: { asOf: number | null }) {
  const { words, keyed, figures } = useColumns();
  const columns = [...words, ...figures];
  function save(csv: boolean) {
    const { query, sort, ascending } = currentPlace();
    reportExport(host.exportList({ query, sort, ascending, as_of: asOf, after: null, limit: 0 }, csv));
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
            onAction={() => changePreferences((saved) => ({ columns: toggled(saved.columns ?? columns, column) }))}
          />
        ))}
      </MenuSection>
      <KeyedColumns chosen={keyed} />
    </DropMenu>
  );
}
