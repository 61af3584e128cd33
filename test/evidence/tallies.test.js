import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SeenIds } from '../../src/evidence/tally/seen-ids.ts';
import { Tallies } from '../../src/evidence/tally/tallies.ts';
import { wordsContaining } from '../support/words.js';

const LIST_PODS = {
  reason: { type: 'rbac.forbidden' },
  user: 'kim',
  verb: 'list',
  apiGroup: '',
  resource: 'pods',
  namespace: 'shop',
};

/** Each record is `[what differs in the refusal, what differs in the occurrence]`. */
function tally(records) {
  const tallies = new Tallies();
  for (const [refusal, occurrence] of records) {
    tallies.add(
      { ...LIST_PODS, ...refusal },
      { source: 'a.log', line: 1, text: 'refused', channel: 'client-log', ...occurrence },
    );
  }
  return tallies.finish();
}

const times = (count, record) => Array.from({ length: count }, (_, index) => record(index));

test('retries are one tally with their span, their earliest quotes and a histogram', () => {
  const { tallies } = tally(times(100, (i) => [{}, { time: (99 - i) * 1000, line: 100 - i }]));
  expect(tallies).toMatchObject([
    { count: 100, seen: { first: 0, last: 99_000 }, samples: [{ line: 1 }, { line: 2 }, { line: 3 }] },
  ]);
  expect(tallies[0].histogram).toEqual({ start: 0, step: 4000, counts: Array(25).fill(4) });
});

test('channels that recorded the same attempts do not add up, and nor does an untimed copy', () => {
  const seenBy = (channel, count) => times(count, (i) => [{}, { channel, time: i }]);
  const { tallies } = tally([
    ...seenBy('audit', 4),
    ...seenBy('client-log', 5),
    ...seenBy('client-warning', 5),
    [{}, {}],
  ]);
  expect(tallies).toMatchObject([{ count: 5, channels: ['audit', 'client-log', 'client-warning'] }]);
});

test('a record can stand for several attempts', () => {
  const { tallies } = tally([[{}, { time: 9000, repeats: { count: 12, first: 1000 } }]]);
  expect(tallies).toMatchObject([{ count: 12, seen: { first: 1000, last: 9000 } }]);
});

test('a guessed time does not stretch known ones', () => {
  const [only] = tally([
    [{}, { time: 5, timeAssumed: true }],
    [{}, { channel: 'audit', time: 7000 }],
  ]).tallies;
  expect([only.seen, only.timeAssumed]).toEqual([{ first: 7000, last: 7000 }, undefined]);
});

test('attempts whose figures differ are one tally with the latest, and other reasons are two', () => {
  const talliesOf = (...reasons) => tally(reasons.map((reason, time) => [{ reason }, { time }])).tallies;
  const quota = (name, used) => ({ type: 'admission.quota', quota: name, attempt: { used } });
  expect(talliesOf(quota('team-1', 9), quota('team-1', 10))).toMatchObject([{ count: 2, reason: quota('team-1', 10) }]);
  expect(talliesOf(quota('team-1', 9), quota('team-2', 9))).toHaveLength(2);
});

test('a vaguer tally joins the one exact tally that it fits', () => {
  const vague = [{ client: 'informer' }, {}];
  const exact = (apiVersion) => [{ apiVersion }, { channel: 'audit' }];
  expect(tally([vague, exact('v1')]).tallies).toMatchObject([{ apiVersion: 'v1', client: 'informer', count: 1 }]);
  expect(tally([vague, exact('v1'), exact('v2')]).tallies).toHaveLength(3);
  expect(tally([vague, [{ apiVersion: 'v1', name: 'web' }, {}]]).tallies).toHaveLength(2);
});

test('many names fold into one tally, apart from the request that has none', () => {
  const { tallies, warnings } = tally([[{}, {}], ...times(5000, (i) => [{ name: `pod-${i}` }, {}])]);
  expect(tallies.map(({ name, namesVary, count }) => [name, namesVary, count])).toEqual([
    [undefined, undefined, 1],
    [undefined, true, 5000],
  ]);
  expect(warnings).toEqual([]);
});

test('a flood of users is capped with a warning, and leaves room for another refusal', () => {
  const { tallies, warnings } = tally([
    ...times(2500, (i) => [{ user: `user-${i}` }, {}]),
    [{ resource: 'secrets' }, {}],
  ]);
  expect(tallies).toHaveLength(2001);
  expect(warnings).toMatchObject([{ code: 'refusals-left-out', message: wordsContaining('500 refusals') }]);
});

test('IDs are told apart up to a cap, and past it there is a warning', () => {
  const ids = new SeenIds();
  let distinct = 0;
  for (let i = 0; i < 1_000_000; i++) distinct += Number(ids.isNew(`id-${i}`));
  expect([distinct, ids.isNew('id-0'), ids.warnings()]).toEqual([1_000_000, false, []]);
  ids.isNew('one more');
  expect(ids.warnings()).toMatchObject([{ code: 'counts-approximate' }]);
});

test('the order of arrival changes nothing', () => {
  const refusal = fc.record({
    name: fc.option(
      fc.nat(40).map((n) => `pod-${n}`),
      { nil: undefined },
    ),
    apiVersion: fc.constantFrom('v1', undefined),
    reason: fc.constantFrom(undefined, 'try 1', 'try 2').map((message) => ({ type: 'rbac.forbidden', message })),
    client: fc.constantFrom(undefined, 'informer'),
  });
  const occurrence = fc.record({
    channel: fc.constantFrom('audit', 'client-log'),
    time: fc.option(fc.nat(10_000_000), { nil: undefined }),
    source: fc.constantFrom('a.log', 'b.log'),
  });
  const records = fc
    .array(fc.tuple(refusal, occurrence), { maxLength: 300, size: 'max' })
    .map((all) => all.map(([what, where], line) => [what, { ...where, line }]));
  const property = fc.property(records, (all) => {
    expect(tally(all.toReversed())).toEqual(tally(all));
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
});

test('a retry that found no room is counted once a fold has made some', () => {
  const named = (n) => ({ ...LIST_PODS, name: `pod-${n}` });
  const others = Array.from({ length: 1985 }, (_, n) => ({ ...LIST_PODS, user: `user-${n}` }));
  const late = { ...LIST_PODS, user: 'late' };
  const tallies = new Tallies();
  for (const refusal of [...Array.from({ length: 15 }, (_, n) => named(n)), ...others, late, named(99), late, late])
    tallies.add(refusal, { source: 'a.log', line: 1, text: '', channel: 'audit' });
  expect(tallies.finish().tallies.find(({ user }) => user === 'late').count).toBe(2);
});
