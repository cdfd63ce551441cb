const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

type Moment = string | number;

/** Writes moments in one time zone. */
export type Clock = ReturnType<typeof clockIn>;

function formatter(timeZone: string) {
  const two = "2-digit";
  return new Intl.DateTimeFormat("en-US", {
    timeZone,
    hourCycle: "h23",
    year: "numeric",
    month: two,
    day: two,
    hour: two,
    minute: two,
    second: two,
  });
}

function isKnown(zone: string): boolean {
  try {
    formatter(zone);
    return true;
  } catch {
    return false;
  }
}

export function clockIn(wanted: string) {
  // The web view's zone table can be older than the engine's. Times must match the zone that they name.
  const zone = isKnown(wanted) ? wanted : "UTC";
  const format = formatter(zone);
  function read(moment: Moment) {
    const parts = format.formatToParts(new Date(moment));
    const part = (type: Intl.DateTimeFormatPartTypes) => parts.find((each) => each.type === type)?.value ?? "";
    return {
      year: part("year"),
      date: `${part("year").padStart(4, "0")}-${part("month")}-${part("day")}`,
      day: `${MONTHS[Number(part("month")) - 1]} ${Number(part("day"))}`,
      time: `${part("hour")}:${part("minute")}:${part("second")}`,
    };
  }
  const thisYear = read(Date.now()).year;
  function day(moment: Moment) {
    const { day, year } = read(moment);
    return year === thisYear ? day : `${day} ${year}`;
  }
  return {
    zone,
    day,
    date: (moment: Moment) => read(moment).date,
    isMidnight: (moment: Moment) => read(moment).time === "00:00:00",
    minute: (moment: Moment) => `${day(moment)}, ${read(moment).time.slice(0, 5)}`,
    second: (moment: Moment) => `${day(moment)}, ${read(moment).time}`,
    full(moment: Moment) {
      const { date, time } = read(moment);
      return `${date} ${time} ${zone}`;
    },
  };
}

/** The `since:` and `until:` values for the time from `start` up to, but without, `end`. */
export function rangeValues(clock: Clock, start: string, end: string): [since: string, until: string] {
  const last = Date.parse(end) - 1;
  if (clock.isMidnight(start) && clock.isMidnight(end)) return [clock.date(start), clock.date(last)];
  return [start, new Date(last).toISOString().replace("Z", "999Z")];
}
