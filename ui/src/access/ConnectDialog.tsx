import { useEffect, useState } from "react";
import type { Desktop } from "../backend/backend";
import { ActionForm } from "../components/ActionForm";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Toggle } from "../components/Toggle";

/** Once the window is on the server, the page is loaded again. */
export function ConnectDialog({ desktop, onClose }: { desktop: Desktop; onClose: () => void }) {
  const [url, setUrl] = useState("");
  const [withCaFile, setWithCaFile] = useState(false);
  useEffect(() => {
    void desktop.lastServer().then((last) => setUrl((typed) => typed || (last ?? "")));
  }, [desktop]);
  return (
    <Dialog title="Connect to a server" onClose={onClose}>
      <ActionForm submit="Connect" onCancel={onClose} action={() => desktop.connect(url, withCaFile)}>
        <p className="muted">
          The window shows your team's console, also at its next start. Agents that send to this computer go on doing
          so, and you are told when one of them waits.
        </p>
        <Field
          label="Address"
          name="url"
          placeholder="https://watchdesk.example.com"
          isRequired
          autoFocus
          value={url}
          onChange={setUrl}
        />
        <Toggle
          label="Choose a CA file"
          help="For a certificate that is self-signed, or from your own authority."
          on={withCaFile}
          onChange={setWithCaFile}
        />
      </ActionForm>
    </Dialog>
  );
}
