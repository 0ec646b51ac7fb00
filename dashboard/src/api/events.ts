// `EventSource` cannot send a bearer token, so the stream is read with fetch.
import { EventSourceParserStream } from "eventsource-parser/stream";
import { api, ApiError, data } from "./client";
import type { TaskEvent } from "./types";

const RETRY_MS = 1000;

/** Reports a task's events up to the last, and resumes the stream whenever it drops. */
export async function follow(
  id: string,
  signal: AbortSignal,
  report: (event: TaskEvent) => void,
): Promise<void> {
  let last: string | undefined;
  for (let hasDropped = false; !signal.aborted; hasDropped = true) {
    try {
      const params = { path: { id }, header: { "Last-Event-ID": last } };
      const body = await data(
        api.GET("/api/v1/tasks/{id}/events", { params, signal, parseAs: "stream" }),
      );
      if (hasDropped) report({ event: "notice", message: "" });
      const messages = body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream())
        .getReader();
      for (let next; (next = (await messages?.read())?.value);) {
        last = next.id ?? last;
        const event: TaskEvent = JSON.parse(next.data);
        report(event);
        if (event.event === "end" || event.event === "error") return;
      }
    } catch (error) {
      if (error instanceof ApiError && [401, 403, 404].includes(error.status)) {
        return report({ event: "error", error: error.problem });
      }
    }
    if (signal.aborted) return;
    report({ event: "notice", message: "The connection dropped. Reconnecting…" });
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
