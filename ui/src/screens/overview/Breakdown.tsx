import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useContext, useState } from "react";
import { InFrontContext, useClock } from "../../app/context";
import { adjust, go, usePlace } from "../../app/navigation";
import { asFailure, cancellable } from "../../backend";
import { Button } from "../../components/Button";
import { Choice } from "../../components/Choice";
import { Segments } from "../../components/Segments";
import { Table } from "../../components/Table";
import { PARTIAL_COST, PARTIAL_TOKENS } from "../../components/Usage";
import type { Breakdown as Answer, Group } from "../../generated/types";
import { atLeast, compact, count, duration, percent, spent, UNKNOWN } from "../../lib/format";
import { Line } from "../../text/Marked";
import { AGEING_MS, Opens, Panel } from "./Panel";

const FIELDS = ["Agent", "Revision", "Environment", "Model", "Tool", "User", "Tag", "Source"];
const PAGE = 50;
const score = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });

const quoted = (name: string) => `"${name.replace(/["\\]/g, "\\$&")}"`;

function Cell({ children, tone, ...opens }: Parameters<typeof Opens>[0] & { tone?: string | false }) {
  return (
    <td className={tone ? "toned" : undefined} data-tone={tone || undefined}>
      {children === UNKNOWN ? UNKNOWN : <Opens {...opens}>{children}</Opens>}
    </td>
  );
}

function ToolCells({ group }: { group: Group }) {
  const { query, value, calls = 0, failed_calls = 0, call_p95_ms = null, call_times_approximate } = group;
  const failing = `${query} tool_error:${quoted(value ?? "")}`;
  return (
    <>
      <Cell query={query}>{calls > 0 ? count(calls) : UNKNOWN}</Cell>
      <Cell
        query={failing}
        label={`${count(failed_calls)} of ${count(calls)} calls`}
        tone={failed_calls > 0 && "error"}
      >
        {percent(failed_calls, calls)}
      </Cell>
      <Cell query={query} sort="duration">
        {`${call_times_approximate ? "≈" : ""}${duration(call_p95_ms)}`}
      </Cell>
    </>
  );
}

type RowProps = { group: Group; most: number; isTool: boolean; scoreName: string | undefined };

function Row({ group, most, isTool, scoreName }: RowProps) {
  const { value, query, runs, failed, degraded, finished, tokens, tokens_partial, cost_partial } = group;
  const share = (part: number, term: string, tone: string) => (
    <Cell query={`${query} ${term}`} label={`${count(part)} of ${count(finished)} finished`} tone={part > 0 && tone}>
      {percent(part, finished)}
    </Cell>
  );
  const slower = (ms: number | null) => (
    <Cell query={`${query} duration:>=${ms}ms`} sort="duration">
      {duration(ms)}
    </Cell>
  );
  const mean = scoreName === undefined ? undefined : group.scores[scoreName];
  return (
    <tr>
      <th scope="row">
        <Opens className="figure share" query={query}>
          <i style={{ width: `${(100 * runs) / most}%` }} />
          <Line text={value ?? "None"} className={value === null ? "muted" : ""} />
        </Opens>
      </th>
      {isTool && <ToolCells group={group} />}
      <Cell query={query}>{count(runs)}</Cell>
      {share(failed, "status:failed", "error")}
      {share(degraded, "is:degraded", "warning")}
      {!isTool && slower(group.p50_ms)}
      {!isTool && slower(group.p95_ms)}
      <Cell query={query} sort="tokens" label={tokens_partial ? PARTIAL_TOKENS : undefined}>
        {atLeast(compact(tokens), tokens_partial)}
      </Cell>
      <Cell query={query} sort="cost" label={cost_partial ? PARTIAL_COST : undefined}>
        {spent(group)}
      </Cell>
      {scoreName !== undefined && (
        <Cell query={`${query} -score.${quoted(scoreName)}:""`} label={`The mean of ${scoreName}`}>
          {mean === undefined ? UNKNOWN : score.format(mean)}
        </Cell>
      )}
    </tr>
  );
}

function Groups({ answer: { field, groups }, scoreName }: { answer: Answer; scoreName: string | undefined }) {
  const isTool = field === "tool";
  const columns = [
    FIELDS.find((one) => one.toLowerCase() === field) ?? field,
    ...(isTool ? ["Calls", "Error rate", "Call p95"] : []),
    ...["Runs", "Failed", "Degraded", ...(isTool ? [] : ["p50", "p95"]), "Tokens", "Cost"],
    ...(scoreName === undefined ? [] : ["Score"]),
  ];
  const most = Math.max(...groups.map((group) => group.runs));
  return (
    <Table className="figures" columns={columns}>
      {groups.map((group) => (
        <Row key={group.query} {...{ group, most, isTool, scoreName }} />
      ))}
    </Table>
  );
}

export function Breakdown({ query }: { query: string }) {
  const { by } = usePlace();
  const [limit, setLimit] = useState(PAGE);
  const [chosenScore, setScore] = useState("");
  const { data, error, isPlaceholderData } = useQuery({
    queryKey: ["live", "breakdown", query, by, limit, useClock().zone],
    queryFn: ({ signal }) => cancellable(signal).breakdown(query, by, limit),
    enabled: useContext(InFrontContext),
    placeholderData: keepPreviousData,
    refetchInterval: AGEING_MS,
  });
  const [keys, scores] = [data?.metadata_keys ?? [], data?.scores ?? []];
  const scoreName = scores.includes(chosenScore) ? chosenScore : scores[0];
  const metadata = [...new Set([...keys.map((key) => `meta.${key}`), by])].filter((one) => one.startsWith("meta."));
  const choose = (field: string) => field && adjust({ by: field });
  const choices = (
    <div className="row breakdown-choices">
      <Segments
        label="Break down by"
        value={by}
        options={FIELDS.map((one) => [one.toLowerCase(), one])}
        onChange={choose}
      />
      {metadata.length > 0 && (
        <Choice
          label="Metadata"
          look="filter"
          value={metadata.includes(by) ? by : ""}
          options={[["", "Metadata"], ...metadata.map((field): [string, string] => [field, field])]}
          onChange={choose}
        />
      )}
      <span className="grow" />
      {scoreName !== undefined && (
        <Choice
          label="Score"
          value={scoreName}
          options={scores.map((name) => [name, `Score: ${name}`])}
          onChange={setScore}
        />
      )}
      <Button look="quiet" onPress={() => go({ screen: "settings", settings: "Prices" })}>
        Prices
      </Button>
    </div>
  );
  return (
    <Panel title="Breakdown" wide subject={[query, by, limit, isPlaceholderData].join()} aside={choices} value={data}>
      {(answer) =>
        !answer ? (
          <p className="panel-none">{error ? asFailure(error).message : "Loading the figures…"}</p>
        ) : (
          <div className="panel-rows">
            <Groups answer={answer} scoreName={scoreName} />
            {answer.all_groups > answer.groups.length && (
              <p className="footnote">
                {count(answer.all_groups - answer.groups.length)} smaller ones are not listed.{" "}
                <button type="button" className="link" onClick={() => setLimit(limit + 4 * PAGE)}>
                  Show more
                </button>
              </p>
            )}
          </div>
        )
      }
    </Panel>
  );
}
