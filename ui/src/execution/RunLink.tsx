import { executionPlace } from "../app/destinations";
import { Link } from "../components/Link";
import type { RunLink as Linked } from "../generated/types";
import { Marked } from "../text/Marked";

export function RunLink({ link: { id, external_id } }: { link: Linked }) {
  const name = (
    <code>
      <Marked text={external_id} />
    </code>
  );
  if (id === null)
    return (
      <>
        {name} <span className="muted">is not in Watchdesk</span>
      </>
    );
  return <Link to={executionPlace(id)}>{name}</Link>;
}
