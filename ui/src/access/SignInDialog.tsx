import { useEffect, useState } from "react";
import { Dialog } from "../components/Dialog";
import { useAccess } from "./roles";
import { SignedIn } from "./SignedIn";

function Done({ onClose }: { onClose: () => void }) {
  useEffect(onClose, [onClose]);
  return null;
}

export function SignInDialog({ onClose }: { onClose: () => void }) {
  const { accounts } = useAccess();
  // The title holds through set-up, which makes the first account.
  const [title] = useState(accounts.length > 0 ? "Sign in" : "Accounts");
  return (
    <Dialog title={title} onClose={onClose}>
      <SignedIn>
        <Done onClose={onClose} />
      </SignedIn>
    </Dialog>
  );
}
