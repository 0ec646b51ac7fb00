import createClient from "openapi-fetch";
import type { paths } from "./schema";
import { getToken } from "./token";
import type { Problem } from "./types";

/** A request that the server refused, or with status 0 one that got no reply. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly problem: Problem,
  ) {
    super(problem.message);
  }
}

export const api = createClient<paths>();

api.use({
  onRequest({ request }) {
    request.headers.set("authorization", `Bearer ${getToken()}`);
  },
  onError({ request }) {
    const hint =
      request.method === "GET"
        ? "Check that `avalanche-ai serve` is running."
        : "The request may still have been carried out. Look under Tasks before you repeat it.";
    const message = "the server did not answer";
    return new ApiError(0, { kind: "failed", code: "no-reply", message, hint });
  },
});

interface Reply<T> {
  data?: T;
  error?: unknown;
  response: Response;
}

/** A reply's data. Throws an `ApiError` for a refusal. */
export async function data<T>(request: Promise<Reply<T>>): Promise<T> {
  const reply = await request;
  if (reply.data !== undefined) return reply.data;
  const { status } = reply.response;
  const problem = (reply.error as { error?: Problem } | undefined)?.error ?? {
    kind: "failed",
    code: "bad-reply",
    message: `the server or its proxy answered with status ${status}`,
    hint: "Try again shortly.",
  };
  throw new ApiError(status, problem);
}

export function problemOf(error: unknown): Problem {
  if (error instanceof ApiError) return error.problem;
  return { kind: "failed", code: "dashboard", message: String(error), hint: "Reload the page." };
}
