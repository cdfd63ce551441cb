import { Search } from "lucide-react";
import type { ComponentProps } from "react";

/** `children` stand after the text, inside the frame. */
export function SearchField({ className = "grow", children, ...input }: ComponentProps<"input">) {
  return (
    <search className={`search ${className}`}>
      <Search />
      <input spellCheck={false} autoComplete="off" {...input} />
      {children}
    </search>
  );
}
