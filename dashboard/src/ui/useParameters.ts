import { useSearchParams } from "wouter";

type Parameters = Record<string, string | undefined>;

/** State in the address, so that it survives a reload and can be sent to a colleague. */
export function useParameters(): [Parameters, (changes: Parameters, replace?: boolean) => void] {
  const [search, setSearch] = useSearchParams();
  const now = Object.fromEntries(search);
  const change = (changes: Parameters, replace = true): void => {
    const kept = Object.entries({ ...now, ...changes }).filter(
      (it): it is [string, string] => !!it[1],
    );
    setSearch(kept, { replace });
  };
  return [now, change];
}
