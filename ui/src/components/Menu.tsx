import { Check, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Menu, MenuItem, type MenuItemProps, MenuTrigger, Popover } from "react-aria-components";

/** A menu that drops down from `button`. */
export function DropMenu({ button, children }: { button: ReactNode; children: ReactNode }) {
  return (
    <MenuTrigger>
      {button}
      <Popover className="popover" placement="bottom end" offset={4} maxHeight={480}>
        <Menu className="menu">{children}</Menu>
      </Popover>
    </MenuTrigger>
  );
}

type ItemProps = MenuItemProps & { label: string; icon?: LucideIcon; keys?: string; aside?: ReactNode };

/** Without an icon, it has a tick while it is selected. */
export function Item({ label, icon: Icon, keys, aside, ...props }: ItemProps) {
  return (
    <MenuItem className="menu-item" textValue={label} {...props}>
      {Icon ? <Icon /> : <Check className="tick" />}
      <span className="line grow">{label}</span>
      {keys && <kbd>{keys}</kbd>}
      {aside}
    </MenuItem>
  );
}
