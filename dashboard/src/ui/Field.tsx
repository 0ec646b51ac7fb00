import type { InputHTMLAttributes, ReactElement } from "react";

interface Props extends Omit<InputHTMLAttributes<HTMLInputElement>, "onChange"> {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

export function Field({ label, onChange, ...input }: Props): ReactElement {
  return (
    <label className="field wide">
      <span>{label}</span>
      <input
        autoComplete="off"
        autoCapitalize="off"
        spellCheck={false}
        {...input}
        onChange={(event) => onChange(event.target.value)}
      />
    </label>
  );
}
