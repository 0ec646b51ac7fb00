/** Says why a bundle or key does not verify. */
export class Invalid extends Error {}

export function demand(condition: unknown, reason: string): asserts condition {
  if (!condition) throw new Invalid(reason);
}
