import type { Stage, Task, TaskEvent } from "../api/types";

export type Call = Pick<Task["calls"][number], "tool" | "arguments" | "verdict" | "error"> &
  Partial<Task["calls"][number]> & { running?: boolean };

/** What a task's events have told so far. */
export interface Live {
  /** In the order reached. */
  stages: Stage[];
  /** By their numbers. */
  calls: Record<number, Call>;
  /** What the model is writing, which no verifier has seen yet. */
  draft: string;
  note: string;
}

export const NOTHING_YET: Live = { stages: [], calls: {}, draft: "", note: "" };

export function advance(live: Live, event: TaskEvent): Live {
  switch (event.event) {
    case "stage":
      return { ...live, stages: [...live.stages, event.stage], note: event.detail };
    case "text":
      return { ...live, draft: live.draft + event.text };
    case "call": {
      const call = { ...event, error: null, running: true };
      return { ...live, draft: "", calls: { ...live.calls, [event.call]: call } };
    }
    case "call-ended": {
      const call = live.calls[event.call];
      const ended = call && { [event.call]: { ...call, error: event.error, running: false } };
      return { ...live, calls: { ...live.calls, ...ended } };
    }
    case "progress":
      return { ...live, note: `${event.done} of ${event.total} ${event.unit}` };
    case "notice":
      return { ...live, note: event.message };
    // A stream starts over on a server that does not know its last event.
    case "started":
    case "end":
    case "error":
      return NOTHING_YET;
    default:
      return live;
  }
}
