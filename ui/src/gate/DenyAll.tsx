import "./gate.css";
import { OctagonX } from "lucide-react";
import { WithRoleOnceSetUp } from "../access/SignedIn";
import { useApp } from "../app/context";
import { openDialog } from "../app/dialogs";
import { useShortcut } from "../app/shortcuts";
import { api } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";

/** Asks to move the switch to the side that it is not on. */
function useSwitching() {
  const on = !useApp().denies_all_calls;
  return () => openDialog({ type: "deny-all", on });
}

export function DenyAllDialog({ on, onClose }: { on: boolean; onClose: () => void }) {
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
          ? "Until an admin resumes calls, every MCP gate refuses every call, no request can be approved or answered, and no run is started from here. You can still reject and cancel. A tool that has already started runs on, and so do agents that ask nobody."
          : "The gates follow their rules again, and requests can be approved. Calls that were denied in the meantime are not run. A held start that was approved goes ahead."}
      </p>
      <p className="muted">This goes into the audit log.</p>
    </ActionForm>
  );
  return (
    <Dialog title={title} onClose={onClose}>
      <WithRoleOnceSetUp needs={on ? "operator" : "admin"} what={on ? "Denying all calls" : "Resuming calls"}>
        {form}
      </WithRoleOnceSetUp>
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
        <span className="grow line">Nothing is approved, answered or started. You can still reject.</span>
        <DenyAllButton />
      </aside>
    )
  );
}
