import { Check, Copy, EyeOff } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { refreshStatus } from "../app/data";
import { attempt } from "../app/toasts";
import { api, host } from "../backend";
import { ActionForm } from "../components/ActionForm";
import { Button } from "../components/Button";
import type { Revealed } from "../generated/types";
import { withInvisibles } from "./invisible";
import { ReasonField } from "./ReasonField";

/** A page can neither tell whether the clipboard still holds the value, nor clear it from the background. */
const STAYS_COPIED = "It stays on the clipboard until you copy something else.";

function Value({ value }: { value: string }) {
  const runs = useMemo(() => withInvisibles(value), [value]);
  return (
    <pre className="code revealed">
      {runs.map(({ text, name }, index) =>
        name === null ? (
          text
        ) : (
          // biome-ignore lint/suspicious/noArrayIndexKey: the value never changes
          <span key={index}>
            <span className="invisible">{name}</span>
            {text === "\n" && text}
          </span>
        ),
      )}
    </pre>
  );
}

function Shown({ revealed: { value, seconds }, onHide }: { revealed: Revealed; onHide: () => void }) {
  const [left, setLeft] = useState(seconds);
  const [copied, setCopied] = useState(false);
  const hide = useEffectEvent(onHide);
  useEffect(() => {
    // One clock stands still while the computer sleeps, and the other can be set back.
    const [wall, steady] = [Date.now(), performance.now()];
    const timer = setInterval(() => {
      const passed = Math.max(Date.now() - wall, performance.now() - steady) / 1000;
      if (passed >= seconds) hide();
      else setLeft(Math.ceil(seconds - passed));
    }, 200);
    return () => {
      clearInterval(timer);
      attempt(api.hideRevealed());
    };
  }, [seconds]);
  return (
    <>
      <div>
        <Value value={value} />
        <progress aria-hidden max={seconds} value={left} />
      </div>
      <footer className="row">
        <span className="grow muted small number">
          <span role="timer">Hides in {left} s.</span>{" "}
          <span role="status">
            {copied && (host.desktop ? `The clipboard is cleared after ${seconds} s, or on lock.` : STAYS_COPIED)}
          </span>
        </span>
        <Button
          icon={copied ? Check : Copy}
          onPress={() => attempt(host.copyRevealed()).then(setCopied).then(refreshStatus)}
        >
          {copied ? "Copied" : "Copy"}
        </Button>
        <Button look="primary" icon={EyeOff} autoFocus onPress={onHide}>
          Hide
        </Button>
      </footer>
    </>
  );
}

/** The only place that holds a revealed value. */
export function Reveal({ valueId }: { valueId: string }) {
  const [reason, setReason] = useState("");
  const [revealed, setRevealed] = useState<Revealed | null>(null);
  if (revealed) return <Shown revealed={revealed} onHide={() => setRevealed(null)} />;
  return (
    <ActionForm submit="Reveal" action={() => api.reveal(valueId, reason).then(setRevealed)}>
      <ReasonField autoFocus value={reason} onChange={setReason} />
    </ActionForm>
  );
}
