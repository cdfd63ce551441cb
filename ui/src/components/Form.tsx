import type { ComponentProps, FormEvent } from "react";
import { Form as AriaForm } from "react-aria-components";

/** A form that calls `onSubmit` and loads no page. */
export function Form({ onSubmit, ...form }: ComponentProps<typeof AriaForm> & { onSubmit: () => unknown }) {
  function submit(event: FormEvent) {
    event.preventDefault();
    onSubmit();
  }
  return <AriaForm {...form} onSubmit={submit} />;
}
