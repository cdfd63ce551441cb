import { Switch } from "react-aria-components";

type Props = { label: string; help?: string; on: boolean; onChange: (on: boolean) => void };

export function Toggle({ label, help, on, onChange }: Props) {
  return (
    <Switch className="switch grow" isSelected={on} onChange={onChange}>
      <p className="grow">
        {label}
        {help && <span>{help}</span>}
      </p>
      <i />
    </Switch>
  );
}
