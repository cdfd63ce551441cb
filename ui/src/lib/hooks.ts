import { type RefObject, useEffect, useLayoutEffect, useRef, useState, useSyncExternalStore } from "react";

/** The last value that was defined, so that a failed request does not blank the screen. */
export function useHeld<Value>(value: Value | undefined): Value | undefined {
  const held = useRef(value);
  if (value !== undefined) held.current = value;
  return held.current;
}

export function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 5000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}

export function useWidth(ref: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    setWidth(element.clientWidth);
    const observer = new ResizeObserver(() => setWidth(element.clientWidth));
    observer.observe(element);
    return () => observer.disconnect();
  }, [ref]);
  return width;
}

/** A `ref` that moves the focus to its element. */
export const takeFocus = (element: HTMLElement | null) => element?.focus();

const phone = matchMedia("(width < 720px)");
function onPhoneChange(listener: () => void) {
  phone.addEventListener("change", listener);
  return () => phone.removeEventListener("change", listener);
}

/** Whether there is room for only one pane at a time. */
export const useIsPhone = () => useSyncExternalStore(onPhoneChange, () => phone.matches);
