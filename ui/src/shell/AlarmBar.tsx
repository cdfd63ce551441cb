import { CloudOff, TriangleAlert } from "lucide-react";
import { useApp } from "../app/context";
import { serverAway } from "../app/live";

/** Above every screen while the server cannot be reached. */
export function AwayBar() {
  return (
    serverAway.useValue() && (
      <aside className="alarm-bar row" role="alert" data-warning>
        <CloudOff />
        <b>The server is not answering</b>
        <span className="grow">What you see may be out of date. It catches up when the server is back.</span>
      </aside>
    )
  );
}

/** Above every screen while writes fail, or soon will, or a webhook keeps failing. */
export function AlarmBar() {
  const { alarm } = useApp();
  return (
    alarm && (
      <aside className="alarm-bar row" role="alert" data-warning={alarm.is_warning || undefined}>
        <TriangleAlert />
        <b>{alarm.title}</b>
        <span className="grow">{alarm.advice}</span>
      </aside>
    )
  );
}
