import "../access/access.css";
import { useEffect, useState } from "react";
import icon from "../../../icons/watchdesk.svg";
import { api, asFailure, host } from "../backend";
import { Button } from "../components/Button";
import { Field } from "../components/Field";
import { Form } from "../components/Form";
import { Notice } from "../components/States";
import { sentence } from "../lib/format";
import { useTheme } from "./theme";

/** All that a server shows without a session. It leaves the URL alone, so a link leads on from here. */
export function SignInPage({ notice, onSignedIn }: { notice: string | null; onSignedIn: () => Promise<void> }) {
  const [name, setName] = useState("");
  const [passphrase, setPassphrase] = useState("");
  const [pending, setPending] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);
  useTheme("system");
  useEffect(() => {
    // Another tab may have signed in meanwhile.
    const look = () => document.hidden || api.appState().then(onSignedIn, () => {});
    document.addEventListener("visibilitychange", look);
    return () => document.removeEventListener("visibilitychange", look);
  }, [onSignedIn]);

  async function signIn() {
    setPending(true);
    setFailure(null);
    try {
      await api.signIn(name.trim(), passphrase);
      await onSignedIn();
    } catch (error) {
      setFailure(sentence(asFailure(error).message));
    }
    setPassphrase("");
    setPending(false);
  }

  return (
    <main className="sign-in-page" aria-label="Sign in">
      <title>Sign in · Watchdesk</title>
      <link rel="icon" href={icon} />
      <Form className="stack" onSubmit={() => !pending && signIn()}>
        <header>
          <img src={icon} alt="" />
          <h1>Sign in to Watchdesk</h1>
          <p className="muted">{host.server && new URL(host.server).host}</p>
        </header>
        {notice && (
          <Notice tone="info" role="status">
            {notice}
          </Notice>
        )}
        <Field label="Name" name="name" autoComplete="username" isRequired autoFocus value={name} onChange={setName} />
        <Field
          label="Passphrase"
          name="passphrase"
          type="password"
          autoComplete="current-password"
          isRequired
          value={passphrase}
          onChange={setPassphrase}
        />
        <Button type="submit" look="primary" isPending={pending}>
          Sign in
        </Button>
        {failure && (
          <Notice tone="error" role="alert">
            {failure}
          </Notice>
        )}
        <p className="muted small">
          Forgot your passphrase? An admin can reset it. If none can sign in, run <code>watchdesk user recover</code> on
          the server.
        </p>
      </Form>
    </main>
  );
}
