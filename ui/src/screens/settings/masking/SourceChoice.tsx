import { useSources } from "../../../app/data";
import { Choice } from "../../../components/Choice";
import { plain } from "../../../lib/marks";

type Props = { look: "field" | "plain"; none: string; value: string | null; onChange: (value: string | null) => void };

export function SourceChoice({ none, ...props }: Props) {
  const { fetched = [], received = [] } = useSources().data ?? {};
  const names = new Set([...fetched.map(({ config }) => config.name), ...received.map(({ name }) => name)]);
  if (props.value !== null) names.add(props.value);
  const options = [...names].sort().map((name): [string, string] => [name, plain(name)]);
  return <Choice<string | null> label="Source" options={[[null, none], ...options]} {...props} />;
}
