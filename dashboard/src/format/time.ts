const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const RELATIVE = new Intl.RelativeTimeFormat("en");

export function relative(time: string, now: number): string {
  const ahead = Date.parse(time) - now;
  const [unit, length] = UNITS.find(([, size]) => Math.abs(ahead) >= size) ?? [];
  if (unit && length) return RELATIVE.format(Math.trunc(ahead / length), unit);
  return ahead > 5000 ? "in under a minute" : "just now";
}

/** In UTC, as the ledger has it. */
export function exact(time: string): string {
  return time.replace(/^(.{10})T(.{8}).*Z$/, "$1 $2 UTC");
}
