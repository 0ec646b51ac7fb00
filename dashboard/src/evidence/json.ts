// `JSON.parse` takes the last of two equal keys and rounds large numbers, so what was checked
// could differ from what a person reads in the file. This reader refuses both.
import { Invalid } from "./invalid";

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

const MAX_DEPTH = 103;
const MAX_INTEGER = 2n ** 53n;
const SPACE = /[ \t\n\r]*/y;
const INTEGER = /(?:0|-?[1-9]\d{0,15})(?![\d.eE])/y;
const WORD = /true|false|null/y;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseStrictly(text: string): Json {
  return new Reader(text).document();
}

/** RFC 8785, for values without floats. `JSON.stringify` escapes strings just as it asks. */
export function canonical(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const members = Object.entries(value)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, member]) => `${JSON.stringify(key)}:${canonical(member)}`);
  return `{${members.join(",")}}`;
}

class Reader {
  private at = 0;

  constructor(private readonly text: string) {}

  document(): Json {
    const value = this.value(1);
    this.match(SPACE);
    if (this.at < this.text.length) this.fail("more text after the document");
    return value;
  }

  private value(depth: number): Json {
    if (this.take("{")) return this.object(depth);
    if (this.take("[")) return this.array(depth);
    if (this.text[this.at] === '"') return this.string();
    const word = this.match(WORD);
    if (word) return word === "null" ? null : word === "true";
    const digits = this.match(INTEGER);
    if (digits && BigInt(digits.replace("-", "")) <= MAX_INTEGER) return Number(digits);
    const isNumber = digits || /[-\d]/.test(this.text.charAt(this.at));
    return this.fail(
      isNumber ? "a number that is not a plain integer within 2^53" : "no JSON value",
    );
  }

  private object(depth: number): JsonObject {
    // With no prototype, `__proto__` is a key like any other.
    const members: JsonObject = Object.create(null);
    this.items(depth, "}", () => {
      this.match(SPACE);
      const key = this.string();
      if (key in members) this.fail(`a duplicate key ${JSON.stringify(key.slice(0, 60))}`);
      if (!this.take(":")) this.fail("no colon after a key");
      members[key] = this.value(depth + 1);
    });
    return members;
  }

  private array(depth: number): Json[] {
    const items: Json[] = [];
    this.items(depth, "]", () => items.push(this.value(depth + 1)));
    return items;
  }

  private items(depth: number, closer: string, read: () => void): void {
    if (depth > MAX_DEPTH) this.fail(`more than ${MAX_DEPTH} levels`);
    if (this.take(closer)) return;
    do read();
    while (this.take(","));
    if (!this.take(closer)) this.fail(`no comma or ${closer}`);
  }

  private string(): string {
    const start = this.at;
    if (this.text[start] !== '"') this.fail("no key");
    let end = start + 1;
    while (end < this.text.length && this.text[end] !== '"') end += this.text[end] === "\\" ? 2 : 1;
    let string: string;
    try {
      string = JSON.parse(this.text.slice(start, end + 1));
    } catch {
      return this.fail("a malformed string");
    }
    if (!string.isWellFormed()) this.fail("half of a surrogate pair");
    this.at = end + 1;
    return string;
  }

  private take(mark: string): boolean {
    this.match(SPACE);
    const found = this.text[this.at] === mark;
    if (found) this.at += 1;
    return found;
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }

  private fail(found: string): never {
    const line = this.text.slice(0, this.at).split("\n").length;
    throw new Invalid(`The file has ${found}, on line ${line}.`);
  }
}
