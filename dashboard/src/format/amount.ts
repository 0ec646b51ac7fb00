// Amounts stay decimal strings or big integers. Only a chart's geometry uses floats.

/** Base units as an exact decimal in whole units. */
export function whole(units: bigint | string, decimals: number): string {
  const value = BigInt(units);
  const digits = (value < 0n ? -value : value).toString().padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  const fraction = digits.slice(point).replace(/0+$/, "");
  return `${value < 0n ? "-" : ""}${digits.slice(0, point)}${fraction && `.${fraction}`}`;
}

/** A decimal with its thousands set apart and every digit kept. Other text is left alone. */
export function grouped(decimal: string): string {
  const [, sign, integer, fraction = ""] = /^(-?)([1-9]\d{3,79})(\.\d+)?$/.exec(decimal) ?? [];
  return integer ? `${sign}${BigInt(integer).toLocaleString("en-US")}${fraction}` : decimal;
}

export function withUnit(decimal: string, unit: string | null | undefined): string {
  return unit ? `${grouped(decimal)}${unit === "%" ? "" : " "}${unit}` : grouped(decimal);
}
