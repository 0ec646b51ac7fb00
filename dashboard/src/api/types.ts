import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Task = Schemas["Task"];
export type Fact = Schemas["Fact"];
export type Problem = Pick<Schemas["Problem"], "code" | "message" | "hint">;
export type Session = Schemas["Session"];
export type Stage = Schemas["Stage"];
export type TaskEvent = Schemas["StreamEvent"];
