import { type ReactElement, useSyncExternalStore } from "react";
import { exact, relative } from "../format/time";

function everyHalfMinute(tick: () => void): () => void {
  const timer = setInterval(tick, 30_000);
  return () => clearInterval(timer);
}

export function Time({ at }: { at: string }): ReactElement {
  const words = useSyncExternalStore(everyHalfMinute, () => relative(at, Date.now()));
  return (
    <time dateTime={at} title={exact(at)}>
      {words}
    </time>
  );
}
