// Reading values whose shape nobody has checked.

/** The way from an object's root to one of its values. */
export type FieldPath = readonly (string | number)[];

/** Undefined unless the text is JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function nonEmptyText(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function valueAt(root: unknown, path: FieldPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | null | undefined)?.[key], root);
}

/** For plain data. It is several times as fast as comparing the JSON of each. */
export function isSameData(a: unknown, b: unknown): boolean {
  if (a === b || !a || !b || typeof a !== 'object' || typeof b !== 'object') return a === b;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((it, at) => isSameData(it, b[at]));
  const [these, those] = [a as Record<string, unknown>, b as Record<string, unknown>];
  for (const key in these) if (!isSameData(these[key], those[key])) return false;
  for (const key in those) if (these[key] === undefined && those[key] !== undefined) return false;
  return true;
}
