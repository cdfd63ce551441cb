import waitingIcon from "../../../icons/waiting.svg";
import icon from "../../../icons/watchdesk.svg";
import { usePlace } from "../app/navigation";
import { count } from "../lib/format";
import { useWaitingCount } from "../requests/data";
import { SCREENS } from "./screens";

/** The tab's title and icon. A browser's history keeps titles, so they name nothing but the screen. */
export function BrowserTab() {
  const { screen } = usePlace();
  const waiting = useWaitingCount();
  const label = SCREENS.find(({ name }) => name === screen)?.label;
  return (
    <>
      <title>{`${waiting > 0 ? `(${count(waiting)}) ` : ""}${label} · Watchdesk`}</title>
      <link rel="icon" href={waiting > 0 ? waitingIcon : icon} />
    </>
  );
}
