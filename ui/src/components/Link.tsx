import type { ComponentProps, MouseEvent } from "react";
import { go } from "../app/navigation";
import { type Place, START, urlOf } from "../app/place";

type Props = ComponentProps<"a"> & { to: Partial<Place> & Pick<Place, "screen">; follow?: () => void };

/** A link to a place in Watchdesk. An address that a source sent is an `ExternalLink`. */
export function Link({ to, follow = () => go(to), className = "link", ...props }: Props) {
  function onClick(event: MouseEvent) {
    // With any button or key: the window has no tabs, and loading the address would lose every draft.
    event.preventDefault();
    if (event.button === 0) follow();
  }
  const link = { href: urlOf({ ...START, ...to }), className, onClick, onAuxClick: onClick, draggable: false };
  return <a data-place {...link} {...props} />;
}
