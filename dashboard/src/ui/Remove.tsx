import type { ReactElement } from "react";
import { useRole } from "../api/queries";
import { Failure } from "./Failure";
import { useAction } from "./useAction";

interface Props {
  what: string;
  remove: () => Promise<unknown>;
}

/** For operators. It asks first. */
export function Remove({ what, remove }: Props): ReactElement | null {
  const { run, busy, problem } = useAction(remove);
  if (!useRole("operator")) return null;
  return (
    <>
      <button
        className="link"
        aria-label={`Remove ${what}`}
        disabled={busy}
        onClick={() => confirm(`Remove ${what}?`) && run()}
      >
        Remove
      </button>
      <Failure problem={problem} />
    </>
  );
}
