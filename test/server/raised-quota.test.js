// The moments after a quota is raised, when the quota, the pods and their controller's status do not agree yet.
import { beforeAll, expect, test } from 'vitest';
import { auditTrail } from '../lab/audit-trail.js';
import { describeLab } from '../lab/describe-lab.js';
import { eventually } from '../lab/processes.js';
import { cli } from '../support/cli.js';
import { core, deployment, namespace } from '../support/objects.js';

const quota = (pods) => core('ResourceQuota', 'shop/seats', { spec: { hard: { pods } } });

describeLab('a quota that was raised to fit', { users: { 'on-call': ['system:masters'] } }, (lab) => {
  const get = async (path) => (await lab.request('GET', path)).body;
  const setQuota = async (pods) => {
    await lab.apply([quota(pods)]);
    await eventually(
      async () => (await get('/api/v1/namespaces/shop/resourcequotas/seats')).status.hard?.pods === pods,
    );
  };

  beforeAll(async () => {
    lab.startControllers('resourcequota,serviceaccount');
    await lab.apply([namespace('shop')]);
    await eventually(async () => (await get('/api/v1/namespaces/shop/serviceaccounts')).items.length > 0);
    await setQuota('1');
    const controllers = lab.startControllers('deployment,replicaset');
    const web = deployment('shop/web');
    await lab.apply([{ ...web, spec: { ...web.spec, replicas: 2 } }]);
    const replicaSet = await eventually(async () => {
      const { items } = await get('/apis/apps/v1/namespaces/shop/replicasets');
      return items.find(({ status }) => status.replicas === 1 && status.conditions);
    });

    // The controller is held between making its pod and saying so in its status.
    await controllers.stop();
    await setQuota('2');
    const [{ metadata }] = (await get('/api/v1/namespaces/shop/pods')).items;
    const { generateName, labels, ownerReferences } = metadata;
    const body = { metadata: { generateName, labels, ownerReferences }, spec: replicaSet.spec.template.spec };
    await eventually(async () => (await lab.request('POST', '/api/v1/namespaces/shop/pods', { body })).status === 201);
  });

  test('is resolved once the pods exist, though they fill it and the status says that one is missing', async () => {
    const env = { ...lab.env, KUBECONFIG: lab.kubeconfig(lab.tokens['on-call']) };
    const { status, stdout } = await cli(['scan', '-n', 'shop', '-o', 'json'], { env });
    expect(JSON.parse(stdout).findings).toMatchObject([{ cause: 'quota', status: 'resolved' }]);
    expect(status).toBe(0);
  });

  test('is read before the pods, so that none counts as both used and wanted', async () => {
    const isList = (resource) => (event) => event.verb === 'list' && event.objectRef.resource === resource;
    const trail = await auditTrail(lab, ['"username":"on-call"'], isList('pods'));
    const events = trail.trim().split('\n').map(JSON.parse);
    const [quotas, pods] = ['resourcequotas', 'pods'].map((name) => events.find(isList(name)).requestReceivedTimestamp);
    expect(quotas < pods).toBe(true);
  });
});
