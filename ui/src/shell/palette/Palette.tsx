import "./palette.css";
import { Search } from "lucide-react";
import { useEffect, useState } from "react";
import { Autocomplete, Dialog, Input, Menu, MenuItem, Modal, ModalOverlay, TextField } from "react-aria-components";
import { dialog, openDialog } from "../../app/dialogs";
import { type Command, useMatches } from "./commands";

export function usePaletteKey() {
  useEffect(() => {
    function listener(event: KeyboardEvent) {
      if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "k") return;
      event.preventDefault();
      if (dialog.get() === null && !document.querySelector(".modal")) openDialog({ type: "palette" });
    }
    // Before a focused control can keep the key to itself.
    window.addEventListener("keydown", listener, true);
    return () => window.removeEventListener("keydown", listener, true);
  }, []);
}

export function Palette({ onClose }: { onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const matches = useMatches(typed);
  function choose(command: Command) {
    onClose();
    // After the focus has gone back to where it was, since many commands move it on.
    requestAnimationFrame(() => requestAnimationFrame(command.run));
  }
  return (
    <ModalOverlay className="backdrop palette-backdrop" isOpen isDismissable onOpenChange={onClose}>
      <Modal className="modal">
        <Dialog className="palette" aria-label="Command palette">
          <Autocomplete inputValue={typed} onInputChange={setTyped}>
            <TextField className="row" aria-label="Command" autoFocus autoComplete="off" spellCheck="false">
              <Search />
              <Input
                className="grow unringed"
                role="combobox"
                aria-expanded
                placeholder="Type a command, a search or a link"
              />
            </TextField>
            <Menu className="menu" aria-label="Commands" items={matches}>
              {(command) => (
                <MenuItem className="menu-item" textValue={command.label} onAction={() => choose(command)}>
                  <span className="palette-group muted small">{command.group}</span>
                  <span className="line grow">{command.label}</span>
                  {command.keys && <kbd>{command.keys}</kbd>}
                </MenuItem>
              )}
            </Menu>
          </Autocomplete>
        </Dialog>
      </Modal>
    </ModalOverlay>
  );
}
