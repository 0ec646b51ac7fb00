import type { ReactElement, ReactNode } from "react";
import type { SWRResponse } from "swr";
import { problemOf } from "../api/client";
import { Failure } from "./Failure";

interface Props<T> {
  query: SWRResponse<T>;
  children: (data: T) => ReactNode;
}

/** A query's data, or else that it is loading or why it failed. Stale data is never unmarked. */
export function Loaded<T>({ query, children }: Props<T>): ReactElement {
  const { data, error, mutate } = query;
  return (
    <>
      {error && <Failure problem={problemOf(error)} retry={() => void mutate()} />}
      {data !== undefined && children(data)}
      {data === undefined && !error && (
        <output className="skeleton" aria-label="Loading">
          <span />
          <span />
          <span />
        </output>
      )}
    </>
  );
}
