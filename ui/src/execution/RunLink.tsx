import { executionPlace } from "../app/destinations";
import { Link } from "../components/Link";
import type { RunLink as Linked } from "../generated/types";
import { Code } from "../text/Marked";

export function RunLink({ link: { id, external_id } }: { link: Linked }) {
  const name = <Code text={external_id} />;
  if (id === null)
    return (
      <>
        {name} <span className="muted">is not in Watchdesk</span>
      </>
    );
  return <Link to={executionPlace(id)}>{name}</Link>;
}
