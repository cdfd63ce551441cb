import { ToggleButton, ToggleButtonGroup } from "react-aria-components";

type Props<Value> = { label: string; value: Value; options: [Value, string][]; onChange: (value: Value) => void };

/** One choice among a few. */
export function Segments<Value extends string>({ label, value, options, onChange }: Props<Value>) {
  return (
    <ToggleButtonGroup
      className="segments"
      aria-label={label}
      disallowEmptySelection
      selectedKeys={[value]}
      onSelectionChange={(keys) => onChange(options.find(([id]) => keys.has(id))?.[0] ?? value)}
    >
      {options.map(([id, text]) => (
        <ToggleButton key={id} id={id}>
          {text}
        </ToggleButton>
      ))}
    </ToggleButtonGroup>
  );
}
