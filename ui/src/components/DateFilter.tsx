import "./dates.css";
import { CalendarDays, ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import {
  Button as AriaButton,
  CalendarCell,
  CalendarGrid,
  Dialog,
  DialogTrigger,
  Form,
  Heading,
  Popover,
  RangeCalendar,
} from "react-aria-components";
import { useClock } from "../app/context";
import { Button } from "./Button";
import { Field } from "./Field";

const PRESETS = new Map([
  ["", "Any time"],
  ["15m", "Last 15 minutes"],
  ["1h", "Last hour"],
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
]);

/** `onChange` gets an empty text for an open end. */
type Range = { since: string | null; until: string | null; onChange: (since: string, until: string) => void };

function Picker({ since, until, onChange, close }: Range & { close: () => void }) {
  const { zone } = useClock();
  const [from, setFrom] = useState(since ?? "");
  const [to, setTo] = useState(until ?? "");
  function apply(since: string, until: string) {
    onChange(since.trim(), until.trim());
    close();
  }
  return (
    <div className="date-picker">
      <div className="date-presets">
        {[...PRESETS].map(([value, label]) => (
          <button
            key={value}
            type="button"
            className="menu-item"
            aria-pressed={!until && value === (since ?? "")}
            onClick={() => apply(value, "")}
          >
            {label}
          </button>
        ))}
      </div>
      <Form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          apply(from, to);
        }}
      >
        <RangeCalendar
          className="calendar"
          aria-label="Date range"
          onChange={({ start, end }) => {
            setFrom(start.toString());
            setTo(end.toString());
          }}
        >
          <header className="row">
            <Button slot="previous" look="quiet" icon={ChevronLeft} />
            <Heading className="grow" />
            <Button slot="next" look="quiet" icon={ChevronRight} />
          </header>
          <CalendarGrid>{(date) => <CalendarCell className="day" date={date} />}</CalendarGrid>
        </RangeCalendar>
        <div className="row">
          <Field label="From" placeholder="YYYY-MM-DD" value={from} onChange={setFrom} />
          <Field label="To" placeholder="YYYY-MM-DD" value={to} onChange={setTo} />
        </div>
        <div className="row">
          <span className="grow muted small">Days in {zone}</span>
          <Button type="submit" look="primary">
            Apply
          </Button>
        </div>
      </Form>
    </div>
  );
}

export function DateFilter({ since, until, onChange }: Range) {
  return (
    <DialogTrigger>
      <AriaButton className="button quiet filter" data-active={Boolean(since || until)} data-filter="date">
        <CalendarDays />
        {(!until && PRESETS.get(since ?? "")) || "Date range"}
      </AriaButton>
      <Popover className="popover" placement="bottom end" offset={4}>
        <Dialog aria-label="Filter by date">
          {({ close }) => <Picker since={since} until={until} onChange={onChange} close={close} />}
        </Dialog>
      </Popover>
    </DialogTrigger>
  );
}
