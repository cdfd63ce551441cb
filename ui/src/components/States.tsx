import { CircleAlert, CircleCheck, FileX, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorBoundary } from "react-error-boundary";
import { asFailure } from "../backend";
import { sentence } from "../lib/format";
import { Marked } from "../text/Marked";
import { Button } from "./Button";

type EmptyProps = { icon: LucideIcon; title: string; children?: ReactNode; action?: ReactNode };

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <div className="state">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading({ what }: { what: string }) {
  return (
    <div className="state loading" role="status">
      <LoaderCircle className="spin" />
      <p>Loading {what}…</p>
    </div>
  );
}

type FailedProps = { what: string; error: unknown; retry: () => void };

export function Failed({ what, error, retry }: FailedProps) {
  return (
    <Empty
      icon={CircleAlert}
      title={`Could not show ${what}`}
      action={<Button onPress={() => retry()}>Try again</Button>}
    >
      <span role="alert">
        <Marked text={asFailure(error).message} />
      </span>
    </Empty>
  );
}

/** Stands in for data that is not here: it is loading, or that failed. */
export const Pending = (props: FailedProps) => (props.error ? <Failed {...props} /> : <Loading what={props.what} />);

/** Shows a fault in drawing `children` in their place. */
export const Contained = ({ what, children }: { what: string; children: ReactNode }) => (
  <ErrorBoundary
    fallbackRender={({ error, resetErrorBoundary }) => <Failed what={what} error={error} retry={resetErrorBoundary} />}
  >
    {children}
  </ErrorBoundary>
);

export function Gone({ what, why, onBack }: { what: string; why: string; onBack: () => void }) {
  const action = <Button onPress={onBack}>Back to the list</Button>;
  return (
    <Empty icon={FileX} title={`This ${what} is no longer here`} action={action}>
      {why}
    </Empty>
  );
}

const TONES = { info: Info, ok: CircleCheck, warning: TriangleAlert, error: CircleAlert };

type NoticeProps = {
  tone: keyof typeof TONES;
  icon?: LucideIcon;
  children: ReactNode;
  action?: ReactNode;
  role?: "alert" | "status";
};

export function Notice({ tone, icon: Icon = TONES[tone], children, action, role }: NoticeProps) {
  return (
    <div className="notice" data-tone={tone} role={role}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}

/** Says why a command failed, if it did. */
export function Refusal({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <Notice tone="error" role="alert">
      <Marked text={sentence(asFailure(error).message)} />
    </Notice>
  );
}
