import { useEffect, useState } from "react";
import { api, asFailure } from "../../../backend";
import { Section } from "../../../components/Layout";
import { Notice } from "../../../components/States";
import type { Masking } from "../../../generated/types";
import { sentence } from "../../../lib/format";
import { Marked } from "../../../text/Marked";
import { SourceChoice } from "./SourceChoice";

const TYPING_PAUSE_MS = 200;

/** What is pasted may be protected, so it stays out of the query cache. */
export function Trial({ masking }: { masking: Masking }) {
  const [text, setText] = useState("");
  const [source, setSource] = useState<string | null>(null);
  const [result, setResult] = useState<{ marked: string } | { failure: string } | null>(null);
  useEffect(() => {
    if (text === "") return setResult(null);
    let wanted = true;
    const timer = setTimeout(async () => {
      const answer = await api.tryRules(masking, text, source).then(
        (marked) => ({ marked }),
        (error) => ({ failure: sentence(asFailure(error).message) }),
      );
      if (wanted) setResult(answer);
    }, TYPING_PAUSE_MS);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [masking, text, source]);
  return (
    <Section
      title="Try it"
      aside={<SourceChoice look="plain" none="With every rule" value={source} onChange={setSource} />}
    >
      <div className="trial">
        <textarea
          className="input mono"
          aria-label="Text to try"
          placeholder="Paste text or JSON. It is taken as an execution's input, and is not stored."
          rows={4}
          spellCheck={false}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        {result && "failure" in result ? (
          <Notice tone="error" role="alert">
            {result.failure}
          </Notice>
        ) : (
          <output className="code prose mono" aria-label="As it would be stored">
            {result ? (
              <Marked text={result.marked} />
            ) : (
              <span className="muted">Here it is as it would be stored.</span>
            )}
          </output>
        )}
      </div>
    </Section>
  );
}
