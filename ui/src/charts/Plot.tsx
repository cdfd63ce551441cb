import { memo } from "react";
import { Bar, BarChart, CartesianGrid, ReferenceDot, ReferenceLine, XAxis, YAxis } from "recharts";
import type { Mark, Outcome, Tick } from "./bars";

export type PlotProps = {
  /** A bar's heights, and its place from 0. */
  rows: (Partial<Record<Outcome, number | null>> & { place: number })[];
  outcomes: Outcome[];
  /** The heights are shares of 1. */
  isRate: boolean;
  /** The bars that get a dot in place of a height. */
  dots: number[];
  marks: Mark[];
  ticks: Tick[];
};

const rates = new Intl.NumberFormat("en-US", { style: "percent", maximumFractionDigits: 1 });
const counts = new Intl.NumberFormat("en-US", { notation: "compact", maximumFractionDigits: 1 });
/** The room for the axes and the marks' names, which charts.css keeps too. */
const [LEFT, TOP, BOTTOM] = [36, 14, 22];
/** A mark has its name if the next is at least this share of the width away. */
const NAME_ROOM = 0.08;

function Plot({ rows, outcomes, isRate, dots, marks, ticks }: PlotProps) {
  const times = new Map(ticks.map(({ place, label }) => [place - 0.5, label]));
  const hasRoom = (mark: Mark, next?: Mark) => !next || next.place - mark.place >= NAME_ROOM * rows.length;
  return (
    <BarChart
      responsive
      className="plot"
      data={rows}
      margin={{ top: TOP, right: 0, bottom: 0, left: 0 }}
      barCategoryGap="8%"
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} />
      <XAxis
        dataKey="place"
        type="number"
        domain={[-0.5, rows.length - 0.5]}
        ticks={[...times.keys()]}
        tickFormatter={(edge: number) => times.get(edge) ?? ""}
        interval="equidistantPreserveStart"
        minTickGap={32}
        height={BOTTOM}
        tickSize={3}
        tickMargin={5}
      />
      <YAxis
        width={LEFT}
        domain={isRate && rows.every((row) => outcomes.every((outcome) => !row[outcome])) ? [0, 0.1] : [0, "auto"]}
        allowDataOverflow
        allowDecimals={isRate}
        tickCount={3}
        interval={0}
        tickFormatter={(isRate ? rates : counts).format}
        axisLine={false}
        tickLine={false}
        tickSize={2}
      />
      {outcomes.map((outcome) => (
        <Bar
          key={outcome}
          dataKey={outcome}
          stackId="all"
          data-status={outcome}
          isAnimationActive={false}
          minPointSize={(_, index) => (rows[index]?.[outcome] ? 2 : 0)}
        />
      ))}
      {dots.map((place) => (
        <ReferenceDot key={place} x={place} y={0} r={3} />
      ))}
      {marks.map((mark, index) => (
        <ReferenceLine
          key={`${mark.agent} ${mark.revision}`}
          x={mark.place - 0.5}
          label={
            hasRoom(mark, marks[index + 1]) && {
              value: [...mark.revision].slice(0, 12).join(""),
              position: "top",
              offset: 4,
            }
          }
        />
      ))}
    </BarChart>
  );
}

export default memo(Plot);
