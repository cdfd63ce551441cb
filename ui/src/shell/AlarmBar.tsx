import { TriangleAlert } from "lucide-react";
import { useApp } from "../app/context";

/** Above every screen while writes fail. */
export function AlarmBar() {
  const { alarm } = useApp();
  return (
    alarm && (
      <aside className="alarm-bar" role="alert">
        <TriangleAlert />
        <b>{alarm.title}</b>
        <span className="grow">{alarm.advice}</span>
      </aside>
    )
  );
}
