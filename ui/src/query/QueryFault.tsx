import { Button } from "../components/Button";
import { Notice } from "../components/States";
import type { QueryError } from "../generated/types";

type Props = { fault: QueryError; query: string; onFix: (query: string) => void };

export function QueryFault({ fault: { start, end, suggestion, message }, query, onFix }: Props) {
  // Positions count characters, not UTF-16 units.
  const fix = () => onFix([...query].toSpliced(start, end - start, suggestion ?? "").join(""));
  return (
    <Notice tone="error" role="alert" action={suggestion !== null && <Button onPress={fix}>Use “{suggestion}”</Button>}>
      {message}
    </Notice>
  );
}
