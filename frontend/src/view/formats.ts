import type { Clock } from "../protocol";

function rounded(value: number): string {
  return String(value < 10 ? Math.round(value * 10) / 10 : Math.round(value));
}

export function size(bytes: number): string {
  let [count, unit] = [bytes, "B"];
  for (const larger of ["kB", "MB", "GB", "TB"]) {
    if (count < 1000) break;
    [count, unit] = [count / 1024, larger];
  }
  return `${rounded(count)} ${unit}`;
}

export function duration(seconds: number): string {
  return seconds > 0 && seconds < 0.9995
    ? `${Math.round(seconds * 1000)} ms`
    : `${rounded(seconds)} s`;
}

export function timeAgainstLimit({ elapsed, limit }: Clock): string {
  return `${Math.floor(elapsed)} s${limit ? ` of ${duration(limit)}` : ""}`;
}

export function timeOfDay(seconds: number): string {
  return new Date(seconds * 1000).toLocaleTimeString([], { hourCycle: "h23" });
}

export function date(seconds: number): string {
  return new Date(seconds * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

export function shape(rows: number, columns: number): string {
  return `${counted(rows, "row")} × ${counted(columns, "column")}`;
}
