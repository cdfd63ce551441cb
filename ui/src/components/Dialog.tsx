import { X } from "lucide-react";
import { createContext, type ReactNode, useContext, useState } from "react";
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from "react-aria-components";
import { createPortal } from "react-dom";
import { Button } from "./Button";

const OutcomeSlot = createContext<HTMLElement | null>(null);

export function Dialog({ title, onClose, children }: { title: string; onClose: () => void; children: ReactNode }) {
  const [slot, setSlot] = useState<HTMLElement | null>(null);
  return (
    <ModalOverlay className="backdrop" isOpen onOpenChange={onClose}>
      <Modal className="modal">
        <AriaDialog className="dialog">
          <header className="row">
            <Heading slot="title" className="grow">
              {title}
            </Heading>
            <Button look="quiet" icon={X} aria-label="Close" onPress={onClose} />
          </header>
          <OutcomeSlot value={slot}>{children}</OutcomeSlot>
          <div ref={setSlot} className="dialog-outcome" />
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}

/** What came of pressing a button. In a dialog it hangs below the frame, where it is in sight and moves nothing. */
export function Outcome({ children }: { children: ReactNode }) {
  const slot = useContext(OutcomeSlot);
  return slot ? createPortal(children, slot) : children;
}
