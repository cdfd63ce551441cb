import { useEffect } from "react";
import { Dialog } from "../components/Dialog";
import { useAccess } from "./roles";
import { SignedIn } from "./SignedIn";

function Done({ onClose }: { onClose: () => void }) {
  useEffect(onClose, [onClose]);
  return null;
}

export function SignInDialog({ onClose }: { onClose: () => void }) {
  const { accounts } = useAccess();
  return (
    <Dialog title={accounts.length > 0 ? "Sign in" : "Accounts"} onClose={onClose}>
      <SignedIn>
        <Done onClose={onClose} />
      </SignedIn>
    </Dialog>
  );
}
