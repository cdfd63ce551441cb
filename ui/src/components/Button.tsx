import { ArrowRight, Check, Copy, LoaderCircle, type LucideIcon, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { Button as AriaButton, type ButtonProps, Tooltip, TooltipTrigger } from "react-aria-components";
import { attempt } from "../app/toasts";
import { host } from "../backend";

type Props = Omit<ButtonProps, "children" | "className"> & {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  children?: ReactNode;
};

export function Button({ look = "plain", icon: Icon, children, ...props }: Props) {
  return (
    <AriaButton {...props} className={`button ${look}${children ? "" : " square"}`}>
      {props.isPending ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </AriaButton>
  );
}

/** Leads to another place. */
export const OnwardButton = ({ children, ...props }: Props) => (
  <Button {...props}>
    {children} <ArrowRight />
  </Button>
);

export function IconButton({ label, keys, ...props }: Props & { icon: LucideIcon; label: string; keys?: string }) {
  return (
    <TooltipTrigger delay={500}>
      <Button look="quiet" aria-label={label} {...props} />
      <Tooltip className="tooltip" offset={6}>
        {label} {keys && <kbd>{keys}</kbd>}
      </Tooltip>
    </TooltipTrigger>
  );
}

type OnceProps = Omit<Props, "onPress"> & { action: () => unknown };

/** Runs `action` for one press at a time and for one click of a double click, and shows its failure. */
function useOnce(action: OnceProps["action"]) {
  const [isPending, setPending] = useState(false);
  async function onPress() {
    const result = action();
    if (!(result instanceof Promise)) return;
    setPending(true);
    await attempt(result);
    setPending(false);
  }
  return { isPending, onPress, "data-once": true };
}

/** For an action after which something else may stand in the button's place. */
export function OnceButton({ action, ...props }: OnceProps) {
  return <Button {...props} {...useOnce(action)} />;
}

/** Removes a row of a list, without asking. */
export function RemoveButton({ action, icon = Trash2, ...props }: OnceProps & { label: string }) {
  return <IconButton icon={icon} {...props} {...useOnce(action)} />;
}

export function CopyButton({ text, label, iconOnly }: { text: string; label: string; iconOnly?: boolean }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  const props = { icon: copied ? Check : Copy, onPress: () => attempt(host.copyText(text)).then(setCopied) };
  const words = copied ? "Copied" : label;
  return iconOnly ? <IconButton label={words} {...props} /> : <Button {...props}>{words}</Button>;
}
