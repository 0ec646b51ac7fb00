/** Shows the control and invisible characters that could hide or reorder a stranger's text. */
export function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}\u200b\u2060\ufeff]/gu, "\ufffd");
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Capitalizes a message, unless it starts with a name such as `policy.toml` or `my-l1`. */
export function asSentence(message: string): string {
  return /^[a-z]+ /.test(message) ? capitalized(message) : message;
}

/** `awaiting-approval` or `block_time` as words. */
export function inWords(name: string): string {
  return capitalized(name.replace(/[-_]/g, " "));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}
