// Typed reads of a body's fields. A field of another type fails the check that needs it.
import { demand } from "./invalid";
import { isObject, type Json, type JsonObject } from "./json";

type Field = Json | undefined;

export function object(value: Field, name: string): JsonObject {
  demand(isObject(value), `${name} is not an object.`);
  return value;
}

export function list(value: Field, name: string): Json[] {
  demand(Array.isArray(value), `${name} is not a list.`);
  return value;
}

export function objects(value: Field, name: string): JsonObject[] {
  return list(value, name).map((item) => object(item, `An item of ${name}`));
}

export function text(value: Field, name: string, pattern = /^/): string {
  demand(typeof value === "string" && pattern.test(value), `${name} is missing or misspelled.`);
  return value;
}

export function count(value: Field, name: string): number {
  demand(typeof value === "number" && value >= 0, `${name} is not a whole number.`);
  return value;
}

export function units(value: Field, name: string): bigint {
  return BigInt(text(value, name, /^\d{1,78}$/));
}

export function only(value: Field, name: string, known: string[]): JsonObject {
  const fields = object(value, name);
  const unknown = Object.keys(fields).find((key) => !known.includes(key));
  demand(unknown === undefined, `${name} has the unknown field "${unknown?.slice(0, 60)}".`);
  return fields;
}
