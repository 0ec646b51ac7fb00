export const THEMES = ["Light", "Dark"] as const;
/** Undefined follows the system. */
export type Theme = (typeof THEMES)[number] | undefined;

export function savedTheme(): Theme {
  return THEMES.find((theme) => theme === localStorage.getItem("theme"));
}

export function applyTheme(theme: Theme): void {
  localStorage.setItem("theme", theme ?? "");
  document.documentElement.dataset.theme = theme ?? "";
}
