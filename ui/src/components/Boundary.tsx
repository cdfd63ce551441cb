import { Component, type ReactNode } from "react";

type Props = { fallback: (error: unknown, retry: () => void) => ReactNode; children: ReactNode };

/** Keeps a fault in drawing one part from blanking the window. */
export class Boundary extends Component<Props, { caught: { error: unknown } | null }> {
  state: { caught: { error: unknown } | null } = { caught: null };

  static getDerivedStateFromError(error: unknown) {
    return { caught: { error } };
  }

  render() {
    const { caught } = this.state;
    return caught ? this.props.fallback(caught.error, () => this.setState({ caught: null })) : this.props.children;
  }
}
