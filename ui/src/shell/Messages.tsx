import { CircleAlert, Undo2, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useShortcut } from "../app/shortcuts";
import { isPassing, type Message, messages, toast } from "../app/toasts";
import { Button, OnceButton } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Notice } from "../components/States";
import { count } from "../lib/format";
import { Marked } from "../text/Marked";

const PASSES_AFTER_MS = 4000;

type Props = { message: Message & { id: string }; more?: ReactNode };

function MessageNotice({ message: { id, tone, text, details, progress, undo }, more }: Props) {
  const buttons = (
    <>
      {progress !== undefined && <progress aria-label="Progress" value={progress ?? undefined} />}
      {undo && (
        <OnceButton icon={Undo2} action={undo}>
          Undo
        </OnceButton>
      )}
      {more}
      <OnceButton look="quiet" icon={X} aria-label="Dismiss" action={() => toast.dismiss(id)} />
    </>
  );
  return (
    <Notice
      tone={tone}
      role={tone === "error" ? "alert" : progress === undefined ? "status" : undefined}
      action={buttons}
    >
      <Marked text={text} /> {details}
    </Notice>
  );
}

/**
 * The bar at the window's foot. It is always there and one line high, so that a message covers and moves nothing.
 * It shows the newest message, and opens them all in full.
 */
export function Messages() {
  const all = messages.useValue();
  const newest = all.at(-1);
  const [reading, setReading] = useState(false);
  const bar = useRef<HTMLElement>(null);
  useShortcut("messages", () => setReading(true));
  useEffect(() => {
    if (!newest || !isPassing(newest) || reading) return;
    // Not from under the pointer, where the next message's Dismiss would take its place.
    const timer = setInterval(() => bar.current?.matches(":hover") || toast.dismiss(newest.id), PASSES_AFTER_MS);
    return () => clearInterval(timer);
  }, [newest, reading]);

  const earlier = all.slice(0, -1);
  const hidesProblem = earlier.some(({ tone }) => tone === "error" || tone === "warning");
  const more = (
    <Button
      look={hidesProblem ? "danger" : "quiet"}
      icon={hidesProblem ? CircleAlert : undefined}
      data-more
      onPress={() => setReading(true)}
    >
      {earlier.length > 0 ? `${count(earlier.length)} more` : "Details"}
    </Button>
  );
  return (
    <>
      <section className="messages" aria-label="Messages" data-react-aria-top-layer ref={bar}>
        {newest ? (
          <MessageNotice key={newest.id} message={newest} more={more} />
        ) : (
          <p className="muted small">No messages</p>
        )}
      </section>
      {reading && (
        <Dialog title="Messages" onClose={() => setReading(false)}>
          {all.toReversed().map((message) => (
            <MessageNotice key={message.id} message={message} />
          ))}
          {all.length === 0 && <p className="muted">There are no messages.</p>}
        </Dialog>
      )}
    </>
  );
}
