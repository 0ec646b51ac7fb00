import type { ReactElement, ReactNode } from "react";

interface Props<T> {
  rows: T[];
  /** By heading. */
  columns: Record<string, (row: T) => ReactNode>;
  /** The row to point out. */
  marked?: number | undefined;
}

/** On a phone each row becomes a list of headings and values. */
export function Table<T>({ rows, columns, marked }: Props<T>): ReactElement {
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(columns).map((heading) => (
            <th key={heading}>{heading || <span className="unseen">Actions</span>}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, place) => (
          <tr key={place} {...(place === marked && MARKED)}>
            {Object.entries(columns).map(([heading, cell]) => (
              <td key={heading} data-heading={heading}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

const MARKED = {
  "aria-current": true,
  tabIndex: -1,
  ref: (row: HTMLElement | null): void => row?.focus(),
};
