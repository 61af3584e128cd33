// What to search an event's raw bytes for, at any depth of escaping. A clue's test can say yes too often, but never no.
import { halfOf, type Clues } from '../../evidence/audit/clues.js';
import { HTTP_CODES } from '../../evidence/audit/unwrap.js';
import type { Probe } from './finder.js';

const byteSet = (pattern: RegExp) => new Uint8Array(256).map((_, byte) => +pattern.test(String.fromCharCode(byte)));
/** `PUNCTUATION` is the `":"`, `\":\"` or `"": ` between a key and its value. */
const [PUNCTUATION, KEY_END, HEX] = [byteSet(/["\\: \t\r\n]/), byteSet(/["\\]/), byteSet(/[\da-f]/)];
const [QUOTE, ZERO, K8S] = [0x22, 0x30, Buffer.from('k8s.').readInt32BE()];

function valueStart(bytes: Buffer, at: number): number {
  while (PUNCTUATION[bytes[at] ?? 0]) at++;
  return at;
}

const MARKS: Probe[] = [
  // The key `requestReceivedTimestamp`, or AKS's `RequestReceivedTime`.
  { text: 'tReceivedTime', test: (bytes, _, end) => !!KEY_END[bytes[end + 5] ?? 0] || !!KEY_END[bytes[end] ?? 0] },
  // GKE's entries have neither.
  { text: 'serviceName', test: (bytes, _, end) => bytes.readInt32BE(valueStart(bytes, end)) === K8S },
];

/** A missing object's status names it in its details, just before the code. */
const NAMED_DETAILS = /details\W{1,40}name[\\"]+: ?[\\"]+\w[^{}]*\}\W{1,40}$/;
const [ALWAYS, IF_UNNAMED, STATUS_BYTES] = [1, 2, 400];

function codeProbes({ codes, unnamedCodes, sayings }: Clues): Probe[] {
  const wanted = new Uint8Array(1000);
  for (const code of unnamedCodes) wanted[code] = IF_UNNAMED;
  for (const code of codes) wanted[code] = ALWAYS;
  for (const [grpc, http] of HTTP_CODES.entries()) wanted[grpc] = wanted[http] ? ALWAYS : 0;
  const test: Probe['test'] = (bytes, start, end) => {
    let code = 0;
    for (let at = valueStart(bytes, end), digit; (digit = (bytes[at] ?? 0) - ZERO) >>> 0 < 10 && code < 100; at++)
      code = 10 * code + digit;
    if (wanted[code] !== IF_UNNAMED) return wanted[code] === ALWAYS;
    const status = bytes.toString('latin1', start - STATUS_BYTES, start + STATUS_BYTES);
    return !NAMED_DETAILS.test(status.slice(0, STATUS_BYTES)) || sayings.some((words) => status.includes(words));
  };
  return wanted.some(Boolean) ? ['code"', 'code\\'].map((text) => ({ text, test })) : [];
}

/** All but those for `clues.texts`. Where events are dealt to threads, IDs are the marks, so both see one without. */
export function probesFor(clues: Clues): Probe[] {
  const asMark = (probe: Probe) => ({ ...probe, isMark: true });
  if (clues.half === undefined) return [...MARKS.map(asMark), ...codeProbes(clues)];
  const test: Probe['test'] = (bytes, _, end) => {
    const at = valueStart(bytes, end);
    // Anything but a hex digit just after a quote may be escaped, or not the ID's first.
    return halfOf(bytes[at] ?? 0) === clues.half || !HEX[bytes[at] ?? 0] || bytes[at - 1] !== QUOTE;
  };
  const ids = ['auditID', 'AuditId', 'insertId'];
  return [...ids.map((text) => asMark({ text })), ...[...ids, '"id":', '"id\\"'].map((text) => ({ text, test }))];
}
