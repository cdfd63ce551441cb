import { useEffect, useState } from "react";
import { api } from "../backend";
import type { Completion } from "../generated/types";

export const COMPLETIONS_ID = "completions";
export const completionId = (index: number) => `completion-${index}`;

/** What `before`, the text up to the caret, may become. Not a cached query: the text may be a protected value. */
export function useCompletions(before: string | null): Completion[] {
  const [answer, setAnswer] = useState<{ before: string; options: Completion[] } | null>(null);
  useEffect(() => {
    if (before === null) return setAnswer(null);
    let wanted = true;
    // A fault here would come up again in the list, which shows it.
    api.completeQuery(before).then(
      (options) => wanted && setAnswer({ before, options }),
      () => wanted && setAnswer(null),
    );
    return () => {
      wanted = false;
    };
  }, [before]);
  return answer !== null && answer.before === before ? answer.options : [];
}

type Props = { options: Completion[]; active: number; onChoose: (option: Completion) => void };

export function Completions({ options, active, onChoose }: Props) {
  return (
    <div className="popover completions">
      <div id={COMPLETIONS_ID} className="menu" role="listbox" aria-label="Completions">
        {options.map((option, index) => (
          // biome-ignore lint/a11y/useFocusableInteractive: the search box keeps the focus and handles keys
          <div
            key={option.text}
            id={completionId(index)}
            className="menu-item mono"
            role="option"
            aria-selected={index === active}
            data-focused={index === active || undefined}
            onMouseDown={(event) => {
              event.preventDefault();
              onChoose(option);
            }}
          >
            <span className="line grow">{option.label}</span>
            {index === Math.max(0, active) && <kbd>Tab</kbd>}
          </div>
        ))}
      </div>
    </div>
  );
}
