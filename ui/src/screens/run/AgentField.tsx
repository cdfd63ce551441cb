import { useQuery } from "@tanstack/react-query";
import { useContext, useEffect } from "react";
import type { TextFieldProps } from "react-aria-components";
import { InFrontContext } from "../../app/context";
import { api, asFailure } from "../../backend";
import { Choice } from "../../components/Choice";
import { Field } from "../../components/Field";
import type { AgentChoice, SourceConfig } from "../../generated/types";
import { chooseAgent, edit } from "../../starts/draft";

const LABEL = "Agent";

/** Enter in a one-line field must not start a real run. */
export const ignoreEnter: TextFieldProps["onKeyDown"] = (event) =>
  event.key === "Enter" ? event.preventDefault() : event.continuePropagation();

/** A list where the source has one, and a field for the agent's id where it has none. */
export function AgentField({ source, agent }: { source: SourceConfig; agent: string }) {
  const { data, error, isPending } = useQuery({
    queryKey: ["agents", source],
    queryFn: () => api.agents(source.name),
    enabled: useContext(InFrontContext),
    staleTime: 0,
  });
  const agents = data ?? [];
  const only = agents.length === 1 ? agents[0]?.id : undefined;
  useEffect(() => {
    if (only && agent === "") edit({ agent: only });
  }, [only, agent]);

  if (!isPending && agents.length === 0) {
    const help = error ? `The agents could not be listed. ${asFailure(error).message}` : "Its id at the source.";
    return (
      <Field
        label={LABEL}
        name="agent"
        help={help}
        value={agent}
        onChange={(agent) => edit({ agent })}
        onKeyDown={ignoreEnter}
      />
    );
  }
  const chosen = agents.find(({ id }) => id === agent) ?? agents.find(({ name }) => name === agent);
  const isTwin = (one: AgentChoice) => agents.find(({ name }) => name === one.name) !== one;
  const options = agents.map((one): [string, string] => [
    one.id,
    isTwin(one) ? `${one.name} (${one.description ?? one.id})` : one.name,
  ]);
  if (!chosen) options.unshift([agent, agent || (isPending ? "Loading…" : "Choose an agent")]);
  return (
    <div className="stack tight">
      <Choice
        label={LABEL}
        look="field"
        value={chosen?.id ?? agent}
        options={options}
        onChange={(id) => (agent === "" || id === chosen?.id ? edit({ agent: id }) : chooseAgent(id))}
      />
      {chosen?.description && <p className="small muted line">{chosen.description}</p>}
    </div>
  );
}
