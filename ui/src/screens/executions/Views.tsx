import { Bell, Bookmark, BookmarkCheck, BookmarkPlus, Pencil } from "lucide-react";
import { useEffect, useState } from "react";
import { MenuSection, Separator } from "react-aria-components";
import { refreshStatus, useSavedViews } from "../../app/data";
import { showLinkedView, showList } from "../../app/destinations";
import { adjust, usePlace } from "../../app/navigation";
import { keysOf, useShortcut } from "../../app/shortcuts";
import { type Rows, removeWithUndo } from "../../app/undo";
import { api, host } from "../../backend";
import { ActionForm } from "../../components/ActionForm";
import { IconButton, OnceButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { DropMenu, Item } from "../../components/Menu";
import { Toggle } from "../../components/Toggle";
import type { SavedView } from "../../generated/types";

/** Names that differ only in case or spacing are one name. */
const nameKey = (name: string) => name.trim().replace(/\s+/g, " ").toLowerCase();

const VIEWS: Rows<SavedView> = {
  key: ({ name }) => nameKey(name),
  name: ({ name }) => `the view “${name}”`,
  async change(edit) {
    const before = await api.savedViews();
    const after = edit(before);
    for (const view of before) if (!after.includes(view)) await api.removeView(view.name);
    for (const view of after) if (!before.includes(view)) await api.saveView(view, null);
    await refreshStatus();
  },
};

const NOTIFIES_A_TEAM = "Connected windows and the team's alerts get the view's name and a count.";

type DialogProps = { initial: SavedView; views: SavedView[]; onClose: () => void };

/** A view that has a name already is edited. */
function ViewDialog({ initial, views, onClose }: DialogProps) {
  const [view, setView] = useState(initial);
  const sameName = (name: string) => nameKey(name) === nameKey(view.name);
  const replaces = !sameName(initial.name) && views.some(({ name }) => sameName(name));
  async function save() {
    await api.saveView(view, initial.name || null);
    // Saving tidies and masks the name.
    const isIt = ({ name }: SavedView) => sameName(name) || !views.some((old) => old.name === name);
    adjust({ view: (await api.savedViews()).find(isIt)?.name ?? null });
    onClose();
  }
  const remove = () => removeWithUndo(VIEWS, initial).then(onClose);
  return (
    <Dialog title={initial.name ? "Edit the view" : "Save this view"} onClose={onClose}>
      <ActionForm
        submit={replaces ? "Replace" : "Save"}
        action={save}
        onCancel={onClose}
        aside={initial.name && <OnceButton action={remove}>Remove the view</OnceButton>}
      >
        <Field
          label="Name"
          name="name"
          placeholder="Failures in production"
          help={replaces ? "Another view has this name." : undefined}
          isRequired
          autoFocus
          value={view.name}
          onChange={(name) => setView({ ...view, name })}
        />
        <Field
          label="Query"
          name="query"
          placeholder="Every execution"
          value={view.query}
          onChange={(query) => setView({ ...view, query })}
        />
        <Toggle
          label="Notify of new matches"
          help={host.server ? NOTIFIES_A_TEAM : "A desktop notification and any webhook get its name and a count."}
          on={view.notify}
          onChange={(notify) => setView({ ...view, notify })}
        />
      </ActionForm>
    </Dialog>
  );
}

export function Views() {
  const { query, sort, ascending, view: chosen, saved } = usePlace();
  useEffect(() => {
    if (saved) showLinkedView(saved);
  }, [saved]);
  const views = useSavedViews().data ?? [];
  const [editing, setEditing] = useState<SavedView | null>(null);
  const fitting = views.filter(
    (view) => view.query.trim() === query.trim() && view.sort === sort && view.ascending === ascending,
  );
  const shown = fitting.find(({ name }) => name === chosen) ?? fitting[0];
  const fresh = { name: "", query: query.trim(), sort, ascending, notify: false };
  const edit = () => setEditing(shown ?? fresh);
  useShortcut("saveView", edit);
  return (
    <>
      <DropMenu button={<IconButton icon={shown ? BookmarkCheck : Bookmark} label="Saved views" />}>
        <MenuSection aria-label="Views" selectionMode="single" selectedKeys={shown ? [`view ${shown.name}`] : []}>
          {views.map((view) => (
            <Item
              key={view.name}
              id={`view ${view.name}`}
              label={view.name}
              aside={view.notify && <Bell role="img" aria-hidden={false} aria-label="Notifies" />}
              onAction={() => showList(view)}
            />
          ))}
        </MenuSection>
        {views.length > 0 && <Separator className="menu-line" />}
        <Item
          icon={shown ? Pencil : BookmarkPlus}
          label={shown ? "Edit this view…" : "Save this view…"}
          keys={keysOf("saveView")}
          onAction={edit}
        />
        {shown && <Item icon={BookmarkPlus} label="Save as a new view…" onAction={() => setEditing(fresh)} />}
      </DropMenu>
      {editing && <ViewDialog initial={editing} views={views} onClose={() => setEditing(null)} />}
    </>
  );
}
