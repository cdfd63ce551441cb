import { KeyRound } from "lucide-react";
import { Link } from "../components/Link";
import { Notice } from "../components/States";
import { useAccess, useHasRole } from "./roles";

/** Tells an account's owner, and the admins, of a passphrase that someone who has left still knows. */
export function ExposedAccounts() {
  const { exposed_accounts: names, signed_in } = useAccess();
  const isAdmin = useHasRole("admin");
  const told = names.filter((name) => isAdmin || name === signed_in?.name);
  if (told.length === 0) return null;
  const isOwn = told.every((name) => name === signed_in?.name);
  return (
    <Notice
      tone="warning"
      icon={KeyRound}
      action={<Link to={{ screen: "settings", settings: "Accounts" }}>Accounts</Link>}
    >
      Someone who has left or was demoted set {isOwn ? "your passphrase" : `the passphrase of ${told.join(", ")}`}, and
      has that access until it is changed.
    </Notice>
  );
}
