import { go } from "../../app/navigation";
import type { RunLink as Link } from "../../generated/types";
import { Marked } from "../../text/Marked";

export function RunLink({ link: { id, external_id } }: { link: Link }) {
  const name = (
    <code>
      <Marked text={external_id} />
    </code>
  );
  if (id === null)
    return (
      <>
        {name} <span className="muted">is not in the cache</span>
      </>
    );
  return (
    <button type="button" className="link" onClick={() => go({ execution: id, step: null, tab: "overview" })}>
      {name}
    </button>
  );
}
