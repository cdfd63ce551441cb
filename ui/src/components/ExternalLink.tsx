import { type ReactNode, useState } from "react";
import { attempt } from "../app/toasts";
import { host } from "../backend";
import { OPEN, plain } from "../lib/marks";
import { Marked } from "../text/Marked";
import { Button, CopyButton } from "./Button";
import { Dialog } from "./Dialog";

function webAddress(url: string): URL | null {
  try {
    const parsed = new URL(url);
    return /^https?:$/.test(parsed.protocol) && !url.includes(OPEN) ? parsed : null;
  } catch {
    return null;
  }
}

export function LinkDialog({ url, from, onClose }: { url: string; from: string; onClose: () => void }) {
  const address = webAddress(url);
  return (
    <Dialog title={address ? "Open this link?" : "This link cannot be opened"} onClose={onClose}>
      <p className="muted">
        {address ? (
          <>
            It comes from {from} and leads to <b>{address.host}</b>.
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
        <Button onPress={onClose}>Cancel</Button>
        {address && (
          <Button look="primary" onPress={() => attempt(host.openLink(address.href)).then(onClose)}>
            Open in browser
          </Button>
        )}
      </footer>
    </Dialog>
  );
}

export function ExternalLink({ url, children }: { url: string; children: ReactNode }) {
  const [asking, setAsking] = useState(false);
  return (
    <>
      <button type="button" className="link" onClick={() => setAsking(true)}>
        {children}
      </button>
      {asking && <LinkDialog url={url} from="an execution's data" onClose={() => setAsking(false)} />}
    </>
  );
}
