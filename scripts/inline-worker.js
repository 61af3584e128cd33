// Lets source import `./x.ts?bundle`: that module and its imports as one script, for a worker thread to run.
// No path has to be found at run time, so it is the same in the command, the library and the tests.
import { build } from 'esbuild';
import { watForEsbuild } from './compile-wat.js';

const SUFFIX = '?bundle';

async function moduleOf(path) {
  const options = { bundle: true, platform: 'node', target: 'node20.19', write: false, plugins: [watForEsbuild] };
  const { outputFiles } = await build({ ...options, entryPoints: [path], minify: true });
  return `export default ${JSON.stringify(outputFiles[0].text)};`;
}

export const workerForEsbuild = {
  name: 'inline-worker',
  setup({ onLoad }) {
    onLoad({ filter: /worker\.ts$/ }, async ({ path, suffix }) =>
      suffix === SUFFIX ? { contents: await moduleOf(path) } : undefined,
    );
  },
};

export const workerForVite = {
  name: 'inline-worker',
  load: (id) => (id.endsWith(SUFFIX) ? moduleOf(id.slice(0, -SUFFIX.length)) : undefined),
};
