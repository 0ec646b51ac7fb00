export interface Finding {
  verdict: "verified" | "unverifiable" | "failed";
  detail: string;
}
