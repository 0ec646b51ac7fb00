import type { ReactElement, ReactNode } from "react";

interface Props {
  className?: string;
  onSubmit: () => unknown;
  children: ReactNode;
}

export function Form({ className = "fields", onSubmit, children }: Props): ReactElement {
  return (
    <form
      className={className}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    >
      {children}
    </form>
  );
}
