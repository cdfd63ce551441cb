import type { Backend, Events } from "../backend";

const listeners = new EventTarget();

export const on: Backend["on"] = (name, handle) => {
  const listener = (event: Event) => handle((event as CustomEvent).detail);
  listeners.addEventListener(name, listener);
  return () => listeners.removeEventListener(name, listener);
};

/** To this tab alone. */
export function emit<Name extends keyof Events>(name: Name, detail: Events[Name]) {
  listeners.dispatchEvent(new CustomEvent(name, { detail }));
}
