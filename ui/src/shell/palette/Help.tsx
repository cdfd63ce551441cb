import { keyLabel, SHORTCUT_GROUPS } from "../../app/shortcuts";
import { Dialog } from "../../components/Dialog";

export function Help({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <div className="shortcuts">
        {Object.entries(SHORTCUT_GROUPS).map(([group, shortcuts]) => (
          <section key={group}>
            <h3>{group}</h3>
            <dl>
              {Object.values(shortcuts).map(
                ({ keys, does }) =>
                  keys && (
                    <div key={keys}>
                      <dt>{does}</dt>
                      <dd>
                        <kbd>{keyLabel(keys)}</kbd>
                      </dd>
                    </div>
                  ),
              )}
            </dl>
          </section>
        ))}
      </div>
      <p className="muted">
        The arrow keys move in lists and charts. In the trace, ← and → fold and unfold. Tab reaches a mask, and Enter
        opens it.
      </p>
    </Dialog>
  );
}
