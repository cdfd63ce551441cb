import type { ComponentProps, MouseEvent } from "react";
import { addressOf, go } from "../app/navigation";
import { type Place, START } from "../app/place";
import { host } from "../backend";

type Props = ComponentProps<"a"> & { to: Partial<Place> & Pick<Place, "screen">; follow?: () => void };

/** A link to a place in Watchdesk. An address that a source sent is an `ExternalLink`. */
export function Link({ to, follow = () => go(to), className = "link", ...props }: Props) {
  const place = { ...START, ...to };
  function onClick(event: MouseEvent) {
    const isPlain = event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    // A browser opens a tab. The window has none, and loading the address would lose every draft.
    if (!isPlain && !host.desktop) return;
    event.preventDefault();
    if (event.button === 0) follow();
  }
  // Before a menu or a key can open it in another tab, which must find its search.
  const prepare = () => addressOf(place);
  const handlers = { onClick, onAuxClick: onClick, onPointerDown: prepare, onKeyDown: prepare };
  const link = { href: addressOf(place, false), className, draggable: false, ...handlers };
  return <a data-place {...link} {...props} />;
}
