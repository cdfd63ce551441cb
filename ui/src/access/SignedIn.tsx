import { ShieldAlert } from "lucide-react";
import { Fragment, type ReactNode, useEffect, useState } from "react";
import { Button } from "../components/Button";
import { Notice } from "../components/States";
import type { Role } from "../generated/types";
import { RecoverForm, RecoveryCode, SetUpForm } from "./Recovery";
import { useAccess, useHasRole } from "./roles";
import { SignInForm } from "./SignInForm";
import { lock } from "./session";

type Props = {
  /** Says why, above the sign-in form. */
  intro?: ReactNode;
  children: ReactNode;
};

/** Shows its children to whoever is signed in, and the way in to anyone else. A lock discards their state. */
export function SignedIn({ intro, children }: Props) {
  const { accounts, signed_in } = useAccess();
  const [forgot, setForgot] = useState(false);
  const [code, setCode] = useState<string | null>(null);
  const who = signed_in && `${signed_in.role} ${signed_in.name}`;
  useEffect(() => {
    if (who === null) return;
    setForgot(false);
    return () => setCode(null);
  }, [who]);

  if (code !== null) return <RecoveryCode code={code} onDone={() => setCode(null)} />;
  if (who !== null) return <Fragment key={who}>{children}</Fragment>;
  if (accounts.length === 0) return <SetUpForm onCode={setCode} />;
  if (forgot) return <RecoverForm onCode={setCode} onCancel={() => setForgot(false)} />;
  return (
    <>
      {intro && <p>{intro}</p>}
      <SignInForm
        autoFocus
        aside={
          <button type="button" className="link small muted" onClick={() => setForgot(true)}>
            Forgot your passphrase?
          </button>
        }
      />
    </>
  );
}

type RoleProps = { needs: Role; what: string; children: ReactNode };

/** The children stay usable without the role, so that the engine can refuse the attempt and record it. */
export function WithRole({ needs, what, children }: RoleProps) {
  const { signed_in } = useAccess();
  const allowed = useHasRole(needs);
  const rule = (
    <>
      {what} needs the role <b>{needs}</b>
      {needs === "investigator" && " or admin"}.
    </>
  );
  return (
    <SignedIn intro={<>{rule} Sign in to go on.</>}>
      {!allowed && (
        <Notice tone="warning" icon={ShieldAlert} action={<Button onPress={lock}>Switch account</Button>}>
          {rule} You are an {signed_in?.role}.
        </Notice>
      )}
      {children}
    </SignedIn>
  );
}

/** For what anyone may do until the first account exists. */
export function WithRoleOnceSetUp(props: RoleProps) {
  return useAccess().accounts.length === 0 ? props.children : <WithRole {...props} />;
}
