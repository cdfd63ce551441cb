import { TriangleAlert } from "lucide-react";
import { useApp } from "../app/context";

/** Above every screen while writes fail, or soon will. */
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
