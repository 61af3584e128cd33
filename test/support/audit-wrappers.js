// Each function writes audit events the way one log store or container runtime does.
import { csvFormatRows, dsvFormat } from 'd3-dsv';
import { jsonLines } from './audit.js';

const text = (value) => JSON.stringify(value);
const pretty = (value) => JSON.stringify(value, null, 2);
const lines = (events, write) => `${events.map(write).join('\n')}\n`;
const cloudWatch = (event) => ({ timestamp: Date.parse(event.stageTimestamp), message: text(event) });

function flatten(value, prefix = '') {
  if (typeof value !== 'object') return value === undefined ? [] : [[prefix.slice(0, -1), String(value)]];
  return Object.entries(value).flatMap(([key, member]) => flatten(member, `${prefix}${key}.`));
}

function aksRow(event, write = (value) => value) {
  return {
    TimeGenerated: event.stageTimestamp,
    Level: event.level,
    AuditId: event.auditID,
    Stage: event.stage,
    RequestUri: event.requestURI,
    Verb: event.verb,
    User: write(event.user),
    SourceIps: write(event.sourceIPs),
    UserAgent: event.userAgent,
    ObjectRef: write(event.objectRef ?? null),
    ResponseStatus: write(event.responseStatus),
    RequestReceivedTime: event.requestReceivedTimestamp,
    StageReceivedTime: event.stageTimestamp,
    Annotations: write(event.annotations ?? null),
  };
}

function undotted(event) {
  const entries = Object.entries(event.annotations ?? {}).map(([key, value]) => [key.replaceAll('.', '_'), value]);
  return { ...event, annotations: Object.fromEntries(entries) };
}

function inParts(whole, write) {
  const parts = whole.match(/.{1,5000}/gs);
  return parts.map((part, index) => write(part, index === parts.length - 1)).join('\n');
}

const padded = (event) => text({ ...event, requestObject: { data: 'x'.repeat(12_000) } });

export const WRAPPERS = {
  'JSON lines': jsonLines,
  'JSON lines with CRLF': (events) => jsonLines(events).replaceAll('\n', '\r\n'),
  'pretty-printed events': (events) => lines(events, pretty),
  'events with nothing between them': (events) => events.map(text).join(''),
  'an array on one line': text,
  'an array with an event on each line': (events) => `[\n${events.map(text).join(',\n')}\n]\n`,
  'a pretty-printed array': pretty,
  'an EventList': (items) => text({ kind: 'EventList', apiVersion: 'audit.k8s.io/v1', items }),
  'an EventList on each line': (events) => lines(events, (event) => text({ kind: 'EventList', items: [event] })),
  "a node's name before each": (events) => lines(events, (event) => `control-1 ${text(event)}`),
  'journald lines': (events) => lines(events, (event) => `Mar 02 09:00:00 control-1 k3s[812]: ${text(event)}`),
  "journald's JSON": (events) => jsonLines(events.map((event) => ({ _PID: '812', MESSAGE: text(event) }))),
  'a logfmt value': (events) => lines(events, (event) => `level=info event=${text(text(event))} shard=2`),
  "Docker's json-file": (events) => jsonLines(events.map((event) => ({ log: `${text(event)}\n`, stream: 'stdout' }))),
  "Docker's json-file, in parts": (events) =>
    lines(events, (event) => inParts(`${padded(event)}\n`, (log) => text({ log, stream: 'stdout' }))),
  'CRI lines, in parts': (events) =>
    lines(events, (event) =>
      inParts(padded(event), (part, last) => `${event.stageTimestamp} stdout ${last ? 'F' : 'P'} ${part}`),
    ),
  'CloudWatch filter-log-events': (events) => pretty({ events: events.map(cloudWatch), searchedLogStreams: [] }),
  'CloudWatch with --output text': (events) =>
    lines(events, (event) => `EVENTS\t38\t1772442000000\taudit-1\t${text(event)}\t1772442000000`),
  'a CloudWatch subscription': (events) => events.map((event) => text({ logEvents: [cloudWatch(event)] })).join(''),
  'a CloudWatch export to S3': (events) => lines(events, (event) => `${event.stageTimestamp} ${text(event)}`),
  'Logs Insights results': (events) =>
    pretty({ results: events.map((event) => [{ field: '@message', value: text(event) }]) }),
  'Logs Insights results, field by field': (events) =>
    pretty({ results: events.map((event) => flatten(event).map(([field, value]) => ({ field, value }))) }),
  "the Logs Insights console's JSON": (events) => pretty(events.map((event) => ({ '@message': event }))),
  'Logs Insights CSV': (events) =>
    csvFormatRows([['@timestamp', '@message'], ...events.map((event) => [event.stageTimestamp, text(event)])]),
  'CSV of dotted fields': (events) => dsvFormat(',').format(events.map((event) => Object.fromEntries(flatten(event)))),
  'CSV with line breaks in its cells': (events) =>
    csvFormatRows([['time', 'log'], ...events.map((event) => ['9:00', pretty(event)])]),
  'CSV without its header': (events) => csvFormatRows(events.map((event) => [event.stageTimestamp, text(event)])),
  'AKS diagnostic records': (events) =>
    text({ records: events.map((event) => ({ category: 'kube-audit', properties: { log: text(event) } })) }),
  'AKS table rows': (events) => pretty(events.map((event) => aksRow(event))),
  'AKS table rows of strings': (events) => pretty(events.map((event) => aksRow(event, text))),
  'AKS columns and rows': (events) => {
    const rows = events.map((event) => aksRow(event, text));
    const columns = Object.keys(rows[0]).map((name) => ({ name, type: 'string' }));
    return pretty({ tables: [{ name: 'PrimaryResult', columns, rows: rows.map(Object.values) }] });
  },
  'AKS CSV from a spreadsheet': (events) =>
    `\uFEFFsep=;\r\nAudit export;;;\r\n\r\n${dsvFormat(';').format(events.map((event) => aksRow(event, text)))}\r\n;;;\r\n`,
  'a Loki query_range answer': (events) =>
    text({ data: { result: [{ stream: { job: 'audit' }, values: events.map((event) => ['1', text(event)]) }] } }),
  "logcli's default output": (events) =>
    lines(events, (event) => `${event.stageTimestamp} {job="audit"} ${text(event)}`),
  'search hits': (events) =>
    pretty({ hits: { hits: events.map((event) => ({ _source: { kubernetes: { audit: undotted(event) } } })) } }),
  'search hits of fields': (events) =>
    jsonLines(
      events.map((event) => ({
        fields: Object.fromEntries(flatten(event).map(([key, value]) => [key.replace(/\.0$/, ''), [value]])),
      })),
    ),
  "a string with .NET's escapes": (events) =>
    lines(
      events,
      (event) => `{"log":${text(text(event)).replace(/\\./g, (escape) => (escape === '\\"' ? '\\u0022' : escape))}}`,
    ),
  'search hits with dotted keys': (events) =>
    jsonLines(events.map((event) => ({ _source: Object.fromEntries(flatten(event, 'kubernetes.audit.')) }))),
};
