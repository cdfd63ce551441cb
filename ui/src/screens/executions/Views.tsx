import { Bell, Bookmark, BookmarkCheck, BookmarkPlus, Pencil } from "lucide-react";
import { useState } from "react";
import { MenuSection, Separator } from "react-aria-components";
import { api } from "../../api";
import { refreshStatus, useSavedViews } from "../../app/data";
import { showList } from "../../app/destinations";
import { usePlace } from "../../app/navigation";
import { keysOf, useShortcut } from "../../app/shortcuts";
import { attempt } from "../../app/toasts";
import { ActionForm } from "../../components/ActionForm";
import { Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Field } from "../../components/Field";
import { DropMenu, Item } from "../../components/Menu";
import { Toggle } from "../../components/Toggle";
import type { SavedView } from "../../generated/types";

type DialogProps = { initial: SavedView; views: SavedView[]; onClose: () => void };

/** A view that has a name already is edited. */
function ViewDialog({ initial, views, onClose }: DialogProps) {
  const [view, setView] = useState(initial);
  const sameName = (name: string) => name.toLowerCase() === view.name.trim().replace(/\s+/g, " ").toLowerCase();
  const replaces = !sameName(initial.name) && views.some(({ name }) => sameName(name));
  async function save() {
    await api.saveView(view, initial.name || null);
    onClose();
  }
  const remove = () => attempt(api.removeView(initial.name)).then(refreshStatus).then(onClose);
  return (
    <Dialog title={initial.name ? "Edit the view" : "Save this view"} onClose={onClose}>
      <ActionForm
        submit={replaces ? "Replace" : "Save"}
        action={save}
        onCancel={onClose}
        aside={initial.name && <Button onPress={remove}>Remove the view</Button>}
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
          label="Notify me of new matches"
          help="A desktop notification gives the view's name and a count."
          on={view.notify}
          onChange={(notify) => setView({ ...view, notify })}
        />
      </ActionForm>
    </Dialog>
  );
}

export function Views() {
  const { query, sort, ascending } = usePlace();
  const views = useSavedViews().data ?? [];
  const [editing, setEditing] = useState<SavedView | null>(null);
  const shown = views.find((view) => view.query === query.trim() && view.sort === sort && view.ascending === ascending);
  const edit = () => setEditing(shown ?? { name: "", query: query.trim(), sort, ascending, notify: false });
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
      </DropMenu>
      {editing && <ViewDialog initial={editing} views={views} onClose={() => setEditing(null)} />}
    </>
  );
}
