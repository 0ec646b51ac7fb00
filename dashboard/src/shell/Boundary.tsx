import { Component, type ReactNode } from "react";
import { problemOf } from "../api/client";
import type { Problem } from "../api/types";
import { Failure } from "../ui/Failure";

interface Props {
  resetOn: unknown;
  children: ReactNode;
}

interface State {
  resetOn?: unknown;
  problem?: Problem;
}

/** A page that cannot be drawn says so, and leaves the navigation standing. */
export class Boundary extends Component<Props, State> {
  override state: State = {};

  static getDerivedStateFromError(error: unknown): State {
    return { problem: problemOf(error) };
  }

  static getDerivedStateFromProps({ resetOn }: Props, state: State): State | null {
    return resetOn === state.resetOn ? null : { resetOn, problem: undefined };
  }

  override render(): ReactNode {
    const { problem } = this.state;
    if (!problem) return this.props.children;
    return (
      <div className="page">
        <Failure problem={problem} />
      </div>
    );
  }
}
