import { ArrowLeft, Keyboard } from "lucide-react";
import { useState } from "react";
import { RailAccount } from "../access/RailAccount";
import { IconButton } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { RailDenyAll } from "../gate/DenyAll";
import { back, go, useCanGoBack, usePlace } from "./navigation";
import { SCREENS } from "./screens";
import { keyLabel, keysOf, SHORTCUTS, useShortcut } from "./shortcuts";

function Help({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="shortcuts">
        {Object.values(SHORTCUTS).map(({ keys, does }) => (
          <div key={keys}>
            <dt>{does}</dt>
            <dd>
              <kbd>{keyLabel(keys)}</kbd>
            </dd>
          </div>
        ))}
      </dl>
      <p className="muted">
        The arrow keys move in the list, the trace and the histogram. In the trace, ← and → fold and unfold. Tab reaches
        a mask, and Enter opens it.
      </p>
    </Dialog>
  );
}

export function Rail() {
  const { screen } = usePlace();
  const canGoBack = useCanGoBack();
  const [helping, setHelping] = useState(false);
  useShortcut("help", () => setHelping(true));
  return (
    <nav className="rail" aria-label="Screens">
      <div className="rail-top">
        <IconButton icon={ArrowLeft} label="Back" keys={keysOf("back")} isDisabled={!canGoBack} onPress={back} />
      </div>
      {SCREENS.map(({ name, label, icon: Icon, Marker }) => (
        <button
          key={name}
          type="button"
          className="rail-item"
          aria-current={name === screen ? "page" : undefined}
          onClick={() => go({ screen: name })}
        >
          <span className="rail-icon">
            <Icon />
            {Marker && <Marker />}
          </span>
          {label}
        </button>
      ))}
      <span className="grow" />
      <IconButton icon={Keyboard} label="Keyboard shortcuts" keys={keysOf("help")} onPress={() => setHelping(true)} />
      <RailDenyAll />
      <RailAccount />
      {helping && <Help onClose={() => setHelping(false)} />}
    </nav>
  );
}
