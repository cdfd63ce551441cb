import "./gate.css";
import { OctagonX } from "lucide-react";
import { useAccess } from "../access/roles";
import { WithRole } from "../access/SignedIn";
import { api } from "../api";
import { useApp } from "../app/context";
import { openDialog } from "../app/dialogs";
import { useShortcut } from "../app/shortcuts";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";

/** Asks to move the switch to the side that it is not on. */
function useSwitching() {
  const on = !useApp().denies_all_calls;
  return () => openDialog({ type: "deny-all", on });
}

export function DenyAllDialog({ on, onClose }: { on: boolean; onClose: () => void }) {
  const { accounts } = useAccess();
  const title = on ? "Deny all calls" : "Resume calls";
  const form = (
    <ActionForm
      submit={title}
      look={on ? "danger" : "primary"}
      action={() => api.denyAllCalls(on).then(onClose)}
      onCancel={onClose}
    >
      <p>
        {on
          ? "Every MCP gate refuses every tool call from now on, read-only ones too, until an admin resumes them. A tool that has already started runs on, and so do agents that use no gate."
          : "The gates follow their rules again. Calls that were denied in the meantime are not run."}
      </p>
      <p className="muted">This goes into the audit log.</p>
    </ActionForm>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      {accounts.length === 0 ? (
        form
      ) : (
        <WithRole needs={on ? "operator" : "admin"} what={on ? "Denying all calls" : "Resuming calls"}>
          {form}
        </WithRole>
      )}
    </Dialog>
  );
}

export function DenyAllButton() {
  const denying = useApp().denies_all_calls;
  return (
    <Button icon={denying ? undefined : OctagonX} onPress={useSwitching()}>
      {denying ? "Resume calls…" : "Deny all calls…"}
    </Button>
  );
}

export function RailDenyAll() {
  const denying = useApp().denies_all_calls;
  const ask = useSwitching();
  useShortcut("denyAll", ask);
  return (
    <button type="button" className="rail-item rail-deny-all" data-on={denying} onClick={ask}>
      <span className="rail-icon">
        <OctagonX />
      </span>
      {denying ? "Denying" : "Deny all"}
    </button>
  );
}

/** Above every screen while the switch is on. */
export function DenyAllBar() {
  return (
    useApp().denies_all_calls && (
      <aside className="deny-all-bar" role="status">
        <OctagonX />
        <b>All tool calls are denied.</b>
        <span className="grow line">Every MCP gate refuses every call, whatever its rules say.</span>
        <DenyAllButton />
      </aside>
    )
  );
}
