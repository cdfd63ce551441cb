import { Check, ChevronDown } from "lucide-react";
import { Button, Label, ListBox, ListBoxItem, Popover, Select, SelectValue } from "react-aria-components";

type Props<Value> = {
  label: string;
  /** A `field` shows its label. A `filter` stands out unless its first option is chosen. */
  look?: "field" | "plain" | "filter";
  value: Value;
  options: [Value, string][];
  onChange: (value: Value) => void;
  isDisabled?: boolean;
};

/** One choice from a list that drops down. */
export function Choice<Value>({ label, look = "plain", value, options, onChange, isDisabled }: Props<Value>) {
  const chosen = options.findIndex(([each]) => each === value);
  const classes = { field: "input", plain: "button plain", filter: "button quiet filter" };
  return (
    <Select
      className={look === "field" ? "choice field" : "choice"}
      aria-label={look === "field" ? undefined : label}
      data-choice={label}
      isDisabled={isDisabled}
      value={chosen}
      onChange={(key) => {
        const option = options[Number(key)];
        if (option && key !== chosen) onChange(option[0]);
      }}
    >
      {look === "field" && <Label>{label}</Label>}
      <Button className={classes[look]} data-active={chosen > 0}>
        <SelectValue className="line">{({ selectedText }) => selectedText}</SelectValue>
        <ChevronDown />
      </Button>
      <Popover className="popover" placement="bottom start" offset={4} maxHeight={420}>
        <ListBox className="menu">
          {options.map(([each, text], index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the position is the id, and an item may never change its id.
            <ListBoxItem key={`${index} ${each}`} id={index} className="menu-item" textValue={text}>
              <Check className="tick" />
              <span className="line">{text}</span>
            </ListBoxItem>
          ))}
        </ListBox>
      </Popover>
    </Select>
  );
}
