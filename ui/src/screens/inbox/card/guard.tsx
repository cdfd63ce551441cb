import type { ComponentProps, RefObject } from "react";
import { createContext, useContext, useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import { InFrontContext } from "../../../app/context";
import { keysOf } from "../../../app/shortcuts";
import { Button } from "../../../components/Button";

const STILL_MS = 700;

/** Whether a press on the card can be meant for what it shows. */
export const ArmedContext = createContext(false);

/**
 * True once `frame` has shown `showing`, in sight and in one place, for a moment. The card fills its pane, so whatever
 * moves it also changes its size.
 */
export function useArmed(frame: RefObject<HTMLElement | null>, showing: string): boolean {
  const inFront = useContext(InFrontContext);
  const [armedFor, setArmedFor] = useState<string | null>(null);
  useLayoutEffect(() => {
    const element = frame.current;
    if (!element || !inFront) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let waiting = true;
    function restart() {
      waiting = true;
      setArmedFor(null);
      clearTimeout(timer);
      timer = setTimeout(() => {
        waiting = false;
        setArmedFor(showing);
      }, STILL_MS);
    }
    // A key that is held or hammered never outlasts the wait.
    const onKey = (event: KeyboardEvent) => waiting && event.key === "Enter" && restart();
    restart();
    const observer = new ResizeObserver(restart);
    observer.observe(element);
    window.addEventListener("keydown", onKey, true);
    document.addEventListener("visibilitychange", restart);
    return () => {
      clearTimeout(timer);
      setArmedFor(null);
      observer.disconnect();
      window.removeEventListener("keydown", onKey, true);
      document.removeEventListener("visibilitychange", restart);
    };
  }, [frame, showing, inFront]);
  return inFront && armedFor === showing;
}

type Props = Omit<ComponentProps<typeof Button>, "onPress"> & {
  onPress: () => void;
  /** Ctrl+Enter presses it too. */
  chord?: boolean;
};

/** A button with consequences. */
export function Guarded({ chord = false, isDisabled, onPress, ...props }: Props) {
  const usable = useContext(ArmedContext) && !isDisabled;
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
    // There the keys mean something else: a search, a reason to reject, a sign-in, or the focused button.
    if (
      event.target instanceof Element &&
      event.target.closest("search, .card-actions :is(input, button), [role=dialog]")
    )
      return;
    event.preventDefault();
    if (usable && !event.repeat) onPress();
  });
  useEffect(() => {
    if (!chord) return;
    const listener = (event: KeyboardEvent) => onKey(event);
    window.addEventListener("keydown", listener);
    return () => window.removeEventListener("keydown", listener);
  }, [chord]);
  return (
    <>
      {chord && !isDisabled && <kbd className="chord">{keysOf("send")}</kbd>}
      <Button {...props} isDisabled={!usable} onPress={() => onPress()} />
    </>
  );
}
