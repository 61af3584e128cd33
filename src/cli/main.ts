#!/usr/bin/env node
import { startThreadFor } from '../io/skim/start-thread.js';

// From Node 22, compiled code is kept in the system's temporary directory. Only what loads after this call is.
// Node 20 has no such cache, and is spared loading the module.
if (!process.version.startsWith('v20.'))
  (process.getBuiltinModule('node:module') as { enableCompileCache?: () => void }).enableCompileCache?.();

void startThreadFor(process.argv.slice(2)).then(async () => {
  (await import('./program.js')).run();
});
