import type { ReactElement, ReactNode } from "react";
import type { Task } from "../api/types";
import { withUnit } from "../format/amount";
import { visible } from "../format/text";
import { type Piece, pieces } from "./claims";

interface Props {
  task: Task;
  onFact: (place: number) => void;
}

/** The answer as plain text, never Markdown or HTML, with each checked value's source. */
export function Answer({ task, onFact }: Props): ReactElement {
  const show = ({ text, claim }: Piece, key: number): ReactNode => {
    const shown = visible(text);
    if (!claim) return shown;
    const { source } = claim;
    if (!source) {
      return (
        <mark key={key} className="unsupported" title="No recorded fact supports this value">
          {shown} <small>unsupported</small>
        </mark>
      );
    }
    if (source.kind !== "fact") {
      const origin =
        source.kind === "call"
          ? `the result of call ${source.call}`
          : `the ${source.kind.replace("-", " ")}`;
      return (
        <span key={key} className="claim" title={`From ${origin}`}>
          {shown}
        </span>
      );
    }
    const fact = task.facts[source.fact];
    return (
      <a
        key={key}
        className="claim"
        href="#facts"
        title={
          fact && visible(`${fact.name} of ${fact.subject}: ${withUnit(fact.value, fact.unit)}`)
        }
        onClick={(event) => {
          event.preventDefault();
          onFact(source.fact);
        }}
      >
        {shown}
      </a>
    );
  };
  return <p className="answer">{pieces(task.answer, task.claims).map(show)}</p>;
}
