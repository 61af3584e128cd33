import type { Attributes } from './request.js';

const VERB_OF_METHOD: Partial<Record<string, string>> = {
  GET: 'get',
  HEAD: 'get',
  POST: 'create',
  PUT: 'update',
  PATCH: 'patch',
  DELETE: 'delete',
};
const NAMESPACE_SUBRESOURCES = new Set(['status', 'finalize']);

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

/** The value that a field selector requires `field` to equal. */
export function selectedValue(fieldSelector: string | undefined, field: string): string | undefined {
  const term = fieldSelector?.split(',').find((text) => text.startsWith(`${field}=`));
  return term?.slice(field.length).replace(/^==?/, '');
}

/** Every watch of a kubelet has one, and this is several times as fast as parsing the whole query. */
export function fieldSelectorIn(url: string): string | undefined {
  const encoded = /[?&]fieldSelector=([^&]*)/.exec(url)?.[1];
  return encoded && decode(encoded.replaceAll('+', ' '));
}

/** What the server's RequestInfoFactory makes of a path with its query. Without a method, the verb stays unknown. */
export function attributesOfUrl(url: string, method?: string): Attributes {
  const [path = '', search = ''] = url.split('?', 2);
  const [prefix, ...parts] = path.split('/').filter(Boolean).map(decode);
  const apiGroup = prefix === 'apis' ? parts.shift() : prefix === 'api' ? '' : undefined;
  const apiVersion = parts.shift();
  if (apiGroup === undefined || parts.length === 0) return { path, verb: method?.toLowerCase() };

  let verb = parts[0] === 'watch' && parts.length > 1 ? parts.shift() : VERB_OF_METHOD[method?.toUpperCase() ?? ''];
  const namespace = parts[0] === 'namespaces' ? (parts[1] ?? '') : '';
  if (namespace && parts[2] && !NAMESPACE_SUBRESOURCES.has(parts[2])) parts.splice(0, 2);
  const [resource, pathName, subresource] = parts;

  const query = new URLSearchParams(search);
  const fieldSelector = fieldSelectorIn(url);
  if (!pathName && verb === 'delete') verb = 'deletecollection';
  if (!pathName && verb === 'get') verb = /^(?:false|0)$/i.test(query.get('watch') ?? '0') ? 'list' : 'watch';
  const selectsName = verb === 'list' || verb === 'watch';
  const name = pathName ?? (selectsName ? selectedValue(fieldSelector, 'metadata.name') : undefined);
  return { verb, apiGroup, apiVersion, resource, subresource, namespace, name, fieldSelector };
}
