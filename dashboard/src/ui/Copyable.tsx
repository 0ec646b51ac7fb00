import { type ReactElement, useState } from "react";
import { Icon } from "./Icon";

/** An address, hash or key, always in full. */
export function Copyable({ children }: { children: string }): ReactElement {
  const [copied, setCopied] = useState(false);
  const copy = (): void => {
    void navigator.clipboard.writeText(children).then(() => setCopied(true));
  };
  return (
    <span className="copyable">
      <span className="mono">{children}</span>
      {isSecureContext && (
        <button
          type="button"
          className="bare"
          aria-label={copied ? "Copied" : "Copy"}
          onClick={copy}
          onBlur={() => setCopied(false)}
        >
          <Icon name={copied ? "check" : "copy"} />
        </button>
      )}
    </span>
  );
}
