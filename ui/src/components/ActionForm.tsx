import { type ReactNode, useEffect, useRef, useState } from "react";
import { Form } from "react-aria-components";
import { refreshStatus } from "../app/data";
import { toast } from "../app/toasts";
import { asFailure } from "../backend";
import { sentence } from "../lib/format";
import { Button } from "./Button";
import { Outcome } from "./Dialog";
import { Notice } from "./States";

type Props = {
  submit: string;
  look?: "primary" | "danger";
  /** Its failure is shown in the form. */
  action: () => Promise<unknown>;
  /** Stands at the footer's start. */
  aside?: ReactNode;
  onCancel?: () => void;
  children?: ReactNode;
};

/** A form that runs one command. Not `useMutation`, whose cache would keep passphrases and revealed values. */
export function ActionForm({ submit, look = "primary", action, aside, onCancel, children }: Props) {
  const [pending, setPending] = useState(false);
  const [failure, setFailure] = useState<string | null>(null);
  const form = useRef<HTMLFormElement>(null);
  // Scrolling to a failure that lies beyond the pane's edge would move the button, so the message bar repeats it.
  useEffect(() => {
    const notice = form.current?.querySelector(":scope > footer + .notice");
    if (!failure || !notice) return;
    const observer = new IntersectionObserver(([seen]) => {
      if (seen && seen.intersectionRatio < 0.9) toast.set({ tone: "error", text: failure });
      observer.disconnect();
    });
    observer.observe(notice);
    return () => observer.disconnect();
  }, [failure]);
  async function run() {
    setPending(true);
    setFailure(null);
    try {
      await action();
    } catch (error) {
      setFailure(sentence(asFailure(error).message));
    }
    // A refusal too is news for the audit log.
    await refreshStatus();
    setPending(false);
  }
  return (
    <Form
      ref={form}
      className="action-form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!pending) run();
      }}
    >
      {children}
      <footer>
        {aside}
        <span className="grow" />
        {onCancel && <Button onPress={onCancel}>Cancel</Button>}
        <Button type="submit" look={look} isPending={pending}>
          {submit}
        </Button>
      </footer>
      {failure && (
        <Outcome>
          <Notice tone="error" role="alert">
            {failure}
          </Notice>
        </Outcome>
      )}
    </Form>
  );
}
