import { Lock } from "lucide-react";
import { openDialog } from "../app/dialogs";
import { Button } from "../components/Button";
import { Notice } from "../components/States";
import { useAccess, useMayConfigure } from "./roles";

/** Says why a page is read-only, if it is. */
export function AdminOnly({ what }: { what: string }) {
  const { signed_in } = useAccess();
  if (useMayConfigure()) return null;
  const signIn = <Button onPress={() => openDialog({ type: "sign-in" })}>Sign in…</Button>;
  return (
    <Notice tone="info" icon={Lock} action={!signed_in && signIn}>
      Only an admin can change {what}. {signed_in && `You are signed in as an ${signed_in.role}.`}
    </Notice>
  );
}
