import { type ReactElement, useId } from "react";

interface Props<T> {
  label: string;
  options: readonly T[];
  /** The words for choosing none. Without them, one must be chosen. */
  none?: string;
  value: T | undefined;
  onChange: (value: T | undefined) => void;
}

export function Select<T extends string>(props: Props<T>): ReactElement {
  const { label, options, none, value, onChange } = props;
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select
        id={id}
        value={value ?? ""}
        onChange={(event) => onChange(options.find((it) => it === event.target.value))}
      >
        {none && <option value="">{none}</option>}
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </div>
  );
}
