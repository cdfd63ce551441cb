import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { reloadExecutions, useSources } from "../app/data";
import { toast } from "../app/toasts";
import { api } from "../backend";
import { Button } from "../components/Button";
import { Dialog } from "../components/Dialog";
import { Field } from "../components/Field";
import { Refusal } from "../components/States";
import { plural } from "../lib/format";

/** One word, and not a plain one or a filter. */
export const looksLikeId = (text: string) => /^\w[\w.-]{3,199}$/.test(text) && /[\d_-]/.test(text);

function useTrack(onDone?: () => void) {
  const track = useMutation({
    mutationFn: ({ source, ids }: { source: string; ids: string[] }) => api.track(source, ids),
    async onSuccess(tracked, { source }) {
      toast.set({ tone: "info", text: `Tracking ${plural(tracked.length, "run")} in ${source}.` });
      await reloadExecutions();
      onDone?.();
    },
  });
  const problem = <Refusal error={track.error} />;
  return { track, problem };
}

/** Under a search that found nothing: if the text could be an id, a source may still have that run. */
export function TrackOffer({ text }: { text: string }) {
  const sources = useSources().data?.fetched ?? [];
  const { track, problem } = useTrack();
  const id = text.trim();
  if (sources.length === 0 || !looksLikeId(id)) return null;
  return (
    <div className="track-offer stack">
      <p>If this is the id of a run, Watchdesk can look it up and follow it.</p>
      <div className="row">
        {sources.map(({ config: { name } }) => (
          <Button
            key={name}
            isPending={track.isPending && track.variables.source === name}
            onPress={() => track.mutate({ source: name, ids: [id] })}
          >
            Track it in {name}
          </Button>
        ))}
      </div>
      {track.variables?.ids[0] === id && problem}
    </div>
  );
}

export function TrackDialog({ source, onClose }: { source: string; onClose: () => void }) {
  const [text, setText] = useState("");
  const { track, problem } = useTrack(onClose);
  const ids = text.split(/[\s,]+/).filter(Boolean);
  return (
    <Dialog title={`Track a run in ${source}`} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (ids.length > 0) track.mutate({ source, ids });
        }}
      >
        <Field
          label="Id"
          help="The id that the source gave the run. Put spaces between several."
          value={text}
          onChange={setText}
          autoFocus
        />
        {problem}
        <footer>
          <Button onPress={onClose}>Cancel</Button>
          <Button look="primary" type="submit" isDisabled={ids.length === 0} isPending={track.isPending}>
            Track
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
