import { useAccess } from "./roles";
import { SignInForm } from "./SignInForm";

/** Whether somebody must sign in before anything can be decided. */
export function useLocked(): boolean {
  const { accounts, signed_in } = useAccess();
  return accounts.length > 0 && signed_in === null;
}

export function SignInFirst({ onCancel }: { onCancel?: () => void }) {
  const cancel = onCancel && (
    <button type="button" className="link small muted" onClick={onCancel}>
      Not now
    </button>
  );
  return (
    <section className="stack" aria-label="Sign in">
      <p>
        <b>Sign in to decide.</b> <span className="muted">What you typed is kept, and signing in sends nothing.</span>
      </p>
      <SignInForm autoFocus aside={cancel} />
    </section>
  );
}
