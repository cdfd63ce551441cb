import { Lock, LogIn, LogOut } from "lucide-react";
import { openDialog } from "../app/dialogs";
import { useShortcut } from "../app/shortcuts";
import { host } from "../backend";
import { useAccess } from "./roles";
import { lock, useTouch } from "./session";

export function RailAccount() {
  const { signed_in } = useAccess();
  const toggle = () => (signed_in ? lock() : openDialog({ type: "sign-in" }));
  const [Icon, label] = !signed_in ? [LogIn, "Sign in"] : host.server ? [LogOut, "Sign out"] : [Lock, "Lock"];
  useTouch(signed_in !== null);
  useShortcut("lock", toggle);
  return (
    <div className="rail-account">
      {signed_in && (
        <p className="rail-who" title={`Signed in as ${signed_in.name}, an ${signed_in.role}`}>
          <b className="line">{signed_in.name}</b>
          {signed_in.role !== signed_in.name && <span className="line muted">{signed_in.role}</span>}
        </p>
      )}
      <button type="button" className="rail-item" onClick={toggle}>
        <span className="rail-icon">
          <Icon />
        </span>
        {label}
      </button>
    </div>
  );
}
