// Which audit events matter. The reader, the skimmer of large files and the OpenSearch queries all follow from this.
import { DAY, MINUTE } from '../../base/time.js';
import type { ReasonType, Refusal } from '../../kube/refusal.js';
import type { Attributes } from '../../kube/request.js';
import type { Span, TokenUse } from '../model.js';
import type { AuditEvent } from './event.js';

/** An event's fields that can be asked for by value, each with its path. `user` is the caller or whom it impersonates. */
export const PATHS = {
  user: 'user.username',
  verb: 'verb',
  resource: 'objectRef.resource',
  namespace: 'objectRef.namespace',
  name: 'objectRef.name',
  address: 'sourceIPs',
  userAgent: 'userAgent',
};
export type Field = keyof typeof PATHS;

/**
 * The events that meet all of these conditions. A list is any of its values, and an empty or undefined value is any at
 * all. The skimmer searches for one condition, the first that is long enough, so put the rarest first.
 */
export interface EventFilter extends Partial<Record<Field, string | readonly string[]>> {
  code?: (code: number) => boolean;
  /** The status names no object in its details. */
  unnamed?: true;
  /** Part of the status's message: seven characters or more, and none that JSON escapes. */
  says?: string;
  /** Part of the URL, with the same limits. */
  uri?: string;
  decision?: 'forbid';
  /** It has the annotation `authentication.k8s.io/` and this. */
  token?: 'stale-token' | 'legacy-token';
}

/** What the first pass reads. Missing objects and lost races to update are most of a log's failures, and are not. */
export const NOTABLE: readonly EventFilter[] = [
  { code: (code) => code >= 400 && code !== 404 && code !== 409 },
  { code: (code) => code === 404, unnamed: true },
  // A webhook can deny with any code.
  { says: 'denied ', code: (code) => code >= 400 },
  { says: 'Apply failed', code: (code) => code === 409 },
  // A write can miss its namespace, and a binding its role. Most URLs have the first word, so its code comes first.
  { code: (code) => code === 404, says: 'namespaces ', verb: ['create', 'patch', 'update'] },
  { says: '.rbac.authorization.k8s.io', verb: 'create', code: (code) => code === 404 },
  { decision: 'forbid' },
  { token: 'stale-token' },
  { token: 'legacy-token' },
];

/** A kubelet goes on asking for a pod's objects for a little while after the pod is gone. */
export const POD_DELETION_LAG = 2 * MINUTE;
/** Addresses are reused, so an older success says little. */
export const MAX_SUCCESS_AGE = DAY;

interface Related {
  to: ReasonType;
  events(refusal: Refusal & { namesVary?: boolean }): EventFilter | undefined;
  /** When they can have happened, given when the refusal was seen. Without it, at any time. */
  during?(seen: Span): Span;
}

/** What the second pass reads: the successful events that help to explain a refusal. */
export const RELATED: readonly Related[] = [
  {
    to: 'node.forbidden',
    events: ({ name, namesVary, user, resource, namespace }) =>
      name || namesVary ? { name, user, resource, namespace } : undefined,
  },
  {
    to: 'node.forbidden',
    events: ({ name, namesVary, namespace }) =>
      namespace && (name || namesVary) ? { verb: 'delete', resource: 'pods', namespace } : undefined,
    during: ({ first, last }) => ({ first: first - POD_DELETION_LAG, last }),
  },
  {
    to: 'authn.unauthorized',
    events: ({ sourceIP, userAgent }) => (sourceIP ? { address: sourceIP, userAgent } : undefined),
    during: ({ first }) => ({ first: first - MAX_SUCCESS_AGE, last: first }),
  },
];

const DELETES = ['delete', 'deletecollection'];
const WRITES = ['create', 'update', 'patch', ...DELETES];

/** The writes that can bring some refusals about. */
export interface Breaking {
  to: readonly ReasonType[];
  /** The kind of each resource. */
  kinds: Readonly<Record<string, string>>;
  verbs: readonly string[];
  /** A part of their URLs that is rare enough for the first pass, so that a log without them is read only once. */
  uri?: string;
}

export const BREAKING: readonly Breaking[] = [
  {
    to: ['rbac.forbidden'],
    kinds: {
      roles: 'Role',
      clusterroles: 'ClusterRole',
      rolebindings: 'RoleBinding',
      clusterrolebindings: 'ClusterRoleBinding',
    },
    verbs: WRITES,
    uri: 'rbac.authorization.k8s.io',
  },
  {
    to: ['admission.webhook-denied', 'admission.webhook-failed'],
    kinds: {
      validatingwebhookconfigurations: 'ValidatingWebhookConfiguration',
      mutatingwebhookconfigurations: 'MutatingWebhookConfiguration',
    },
    verbs: WRITES,
    uri: 'webhookconfigurations',
  },
  { to: ['admission.pod-security'], kinds: { namespaces: 'Namespace' }, verbs: ['update', 'patch'] },
  {
    to: ['admission.service-account', 'authn.unauthorized'],
    kinds: { serviceaccounts: 'ServiceAccount' },
    verbs: DELETES,
  },
];

export function writesOf({ kinds, verbs: verb, uri }: Breaking): EventFilter {
  const resource = Object.keys(kinds);
  return verb === DELETES ? { verb, resource } : { uri, resource, verb };
}

/** The events that show when a refused request last succeeded. A 401 has no user, and `RELATED` has its row. */
export function successesOf({ user, verb, resource, namespace }: Attributes): EventFilter[] {
  return user ? [{ user, verb, resource, namespace }] : [];
}

/** The events that show whether a stale token was replaced. */
export function relatedToToken({
  kind,
  user,
  userAgent,
}: Pick<TokenUse, 'kind' | 'user' | 'userAgent'>): EventFilter[] {
  return kind === 'stale' ? [{ user, userAgent }] : [];
}

/** The fields that a filter limits, in its own order, each with the values that it allows. */
export function valuesIn(filter: EventFilter): [Field, string[]][] {
  const fields = Object.keys(filter).filter((key): key is Field => key in PATHS);
  return fields.flatMap((field) => (filter[field]?.length ? [[field, [filter[field]].flat()]] : []));
}

function hasValue(event: AuditEvent, field: Field, values: readonly (string | undefined)[]): boolean {
  if (field === 'address') return values.includes(event.sourceIP);
  if (field === 'userAgent') return values.includes(event.userAgent);
  return values.includes(event.request[field]) || (field === 'user' && values.includes(event.impersonator?.user));
}

export function matches(event: AuditEvent, filter: EventFilter): boolean {
  const { status } = event;
  return (
    (!filter.code || filter.code(status.code ?? 0)) &&
    (!filter.unnamed || !status.objectName) &&
    (!filter.says || Boolean(status.message?.includes(filter.says))) &&
    (!filter.uri || Boolean(event.uri?.includes(filter.uri))) &&
    (!filter.decision || event.decision === filter.decision) &&
    (!filter.token || Boolean(filter.token === 'stale-token' ? event.staleToken : event.legacyToken)) &&
    valuesIn(filter).every(([field, values]) => hasValue(event, field, values))
  );
}

/** The HTTP status codes that a filter allows, if it limits them. */
export function codesOf({ code }: EventFilter): number[] {
  return code ? Array.from({ length: 900 }, (_, index) => 100 + index).filter(code) : [];
}
