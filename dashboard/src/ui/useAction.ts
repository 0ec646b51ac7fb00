import { useRef, useState } from "react";
import { problemOf } from "../api/client";
import type { Problem } from "../api/types";

export interface Action<Input extends unknown[], Result> {
  /** Does nothing while an earlier run is under way, so a double click acts once. */
  run: (...input: Input) => void;
  busy: boolean;
  result?: Result;
  problem?: Problem;
}

/** Work that starts only when the user asks, and is never repeated unasked. */
export function useAction<Input extends unknown[], Result>(
  work: (...input: Input) => Promise<Result>,
): Action<Input, Result> {
  const [state, setState] = useState<Omit<Action<Input, Result>, "run">>({ busy: false });
  const underWay = useRef(false);
  const run = (...input: Input): void => {
    if (underWay.current) return;
    underWay.current = true;
    setState({ busy: true });
    void work(...input)
      .then(
        (result) => setState({ busy: false, result }),
        (error: unknown) => setState({ busy: false, problem: problemOf(error) }),
      )
      .finally(() => (underWay.current = false));
  };
  return { ...state, run };
}
