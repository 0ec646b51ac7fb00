import type { components } from "./schema";

export type Schemas = components["schemas"];
export type Task = Schemas["Task"];
export type Fact = Schemas["Fact"];
export type Problem = Schemas["Problem"];
export type Session = Schemas["Session"];
export type Stage = Schemas["Stage"];
export type TaskEvent = Schemas["StreamEvent"];
