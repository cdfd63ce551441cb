import { type ReactNode, useState } from "react";
import { api } from "../api";
import { attempt } from "../app/toasts";
import { Button, CopyButton } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Marked } from "./Marked";
import { OPEN, plain } from "./marks";

function webAddress(url: string): URL | null {
  try {
    const parsed = new URL(url);
    return /^https?:$/.test(parsed.protocol) && !url.includes(OPEN) ? parsed : null;
  } catch {
    return null;
  }
}

export function ExternalLink({ url, children }: { url: string; children: ReactNode }) {
  const [asking, setAsking] = useState(false);
  const close = () => setAsking(false);
  const address = webAddress(url);
  return (
    <>
      <button type="button" className="link" onClick={() => setAsking(true)}>
        {children}
      </button>
      {asking && (
        <Dialog title={address ? "Open this link?" : "This link cannot be opened"} onClose={close}>
          <p className="muted">
            {address ? (
              <>
                It comes from an execution's data and leads to <b>{address.host}</b>.
              </>
            ) : (
              "Only web addresses without masked parts can be opened."
            )}
          </p>
          <pre className="code">
            <Marked text={address?.href ?? url} />
          </pre>
          <footer>
            <CopyButton text={address?.href ?? plain(url)} label="Copy address" />
            <span className="grow" />
            <Button onPress={close}>Cancel</Button>
            {address && (
              <Button look="primary" onPress={() => attempt(api.openLink(address.href)).then(close)}>
                Open in browser
              </Button>
            )}
          </footer>
        </Dialog>
      )}
    </>
  );
}
