import type { Element, Nodes, Root } from "hast";
import { ImageOff } from "lucide-react";
import { memo, useState } from "react";
import { ErrorBoundary } from "react-error-boundary";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { CLOSE, head, OPEN, shelter } from "../lib/marks";
import { fenceJson } from "../text/json";
import { Marked, Prose, ShowAll } from "../text/Marked";
import { ExternalLink } from "./ExternalLink";

const CLAMP = 4000;
/** Parsing more than this would stall the window, so it is shown as it was written. */
const MOST_PARSED = 30_000;

/** Wraps each text that holds a mark in a `data` element, which Markdown itself cannot produce. */
function restoreMarks(tree: Root, restore: (part: string) => string) {
  const pending: Nodes[] = [tree];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (!("children" in node)) continue;
    const { children } = node;
    children.forEach((child, index) => {
      if ("value" in child && child.value.includes(OPEN)) {
        const value = restore(child.value);
        children[index] = { type: "element", tagName: "data", properties: { value }, children: [] } satisfies Element;
      } else pending.push(child);
    });
  }
}

const Parsed = memo(function Parsed({ source }: { source: string }) {
  const { text, restore } = shelter(source);
  const address = (url = "") => restore(url.replaceAll(encodeURI(OPEN), OPEN).replaceAll(encodeURI(CLOSE), CLOSE));
  const components: Components = {
    data: ({ value }) => <Marked text={String(value)} limit={MOST_PARSED} />,
    a: ({ href, children }) => <ExternalLink url={address(href)}>{children}</ExternalLink>,
    img: ({ alt, src }) => (
      <span className="unloaded muted small">
        <ImageOff /> Image not loaded: <Marked text={`${restore(alt ?? "")} ${address(src)}`} limit={200} />
      </span>
    ),
  };
  return (
    <ReactMarkdown
      remarkPlugins={[remarkGfm]}
      rehypePlugins={[() => (tree: Root) => restoreMarks(tree, restore)]}
      components={components}
      // An address is only ever displayed, and the dialog decides whether it may be opened.
      urlTransform={(url) => url}
    >
      {text}
    </ReactMarkdown>
  );
});

/** A source's prose. HTML stays text, images are not loaded, and a link first shows its address. */
export function Markdown({ text }: { text: string }) {
  const [all, setAll] = useState(false);
  const long = text.length > CLAMP * 1.2;
  if (text.length > MOST_PARSED) return <Prose text={text} limit={CLAMP} />;
  const whole = fenceJson(text);
  const shown = long && !all ? `${head(whole, CLAMP)}…` : whole;
  return (
    <div className="markdown">
      {/* Quotes or lists nested thousands deep overflow the renderer's stack. */}
      <ErrorBoundary key={shown} fallback={<Prose text={shown} limit={CLAMP} />}>
        <Parsed source={shown} />
      </ErrorBoundary>
      {long && <ShowAll all={all} length={text.length} onChange={setAll} />}
    </div>
  );
}
