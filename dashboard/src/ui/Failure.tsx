import type { ReactElement } from "react";
import type { Problem } from "../api/types";
import { asSentence } from "../format/text";
import { Callout } from "./Callout";
import { Prose } from "./Prose";

interface Props {
  problem: Problem | null | undefined;
  retry?: () => void;
}

export function Failure({ problem, retry }: Props): ReactElement | null {
  if (!problem) return null;
  return (
    <Callout
      tone="bad"
      title={<Prose>{asSentence(problem.message)}</Prose>}
      action={retry && <button onClick={retry}>Try again</button>}
    >
      {problem.hint && <Prose>{problem.hint}</Prose>}
    </Callout>
  );
}
