import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { accepted, refused, says } from '../support/expect.js';
import { API_KEY, chat, isPortable, serve, useModel } from '../support/model-server.js';
import { BROKEN, plan, TEST } from '../support/sample.js';
import { situations } from '../support/situations.js';

const test = situations('the model call');

const ask = (scene, ...flags) => scene.gate('plan', 'Make add add', ...flags);
const TEXT = JSON.stringify(plan());
const badRequest = { status: 400, body: { error: { message: 'unsupported' } } };

function isStrict({ properties = {}, items, anyOf = [], enum: values = [] }) {
  const firstKeys = new Set(anyOf.map((branch) => Object.keys(branch.properties)[0]));
  const inner = [...Object.values(properties), ...anyOf, ...(items ? [items] : [])];
  return firstKeys.size === anyOf.length && !`${values}`.includes('"') && inner.every(isStrict);
}

/** Stand-ins that refuse what the real APIs are documented to refuse. */
const APIS = {
  openai: ({ url, headers, body: { response_format: format, ...rest } }) =>
    url === '/v1/chat/completions' &&
    headers.authorization === `Bearer ${API_KEY}` &&
    format.type === 'json_schema' &&
    format.json_schema.strict &&
    /^[\w-]+$/.test(format.json_schema.name) &&
    isPortable(format.json_schema.schema) &&
    isStrict(format.json_schema.schema) &&
    `${Object.keys(rest)}` === 'model,messages'
      ? chat(TEXT)
      : badRequest,
  anthropic: ({ url, headers, body }) =>
    url === '/v1/messages' &&
    headers['x-api-key'] === API_KEY &&
    headers['anthropic-version'] === '2023-06-01' &&
    body.max_tokens > 0 &&
    isPortable(body.output_config.format.schema) &&
    !('temperature' in body)
      ? {
          body: {
            stop_reason: 'end_turn',
            content: [
              { type: 'thinking', thinking: '{}' },
              { type: 'text', text: TEXT },
            ],
          },
        }
      : badRequest,
  ollama: ({ url, body }) =>
    url === '/api/chat' && body.stream === false && isPortable(body.format) && body.options.num_ctx > 8192
      ? { body: { done: true, done_reason: 'stop', message: { content: TEXT } } }
      : badRequest,
};

for (const [api, answer] of Object.entries(APIS)) {
  test(`${api}: one request, which is what --print-prompt shows`, async (scene) => {
    const requests = await useModel(scene.project({ contract: { tests: [TEST, 'sh "a b"'] } }), answer, {
      api,
      path: api === 'ollama' ? '/' : '/v1/',
    });
    const { prompt, request } = accepted(await ask(scene, '--print-prompt'));
    assert.is(requests.length, 0);
    accepted(await ask(scene));
    assert.equal([requests.map(({ body }) => body), request.body.messages[0].content], [[request.body], prompt]);
    assert.equal(JSON.parse(scene.read('plan.json')), plan());
  });
}

const ECHO = `BODY-MARK ${API_KEY}`;
const failing = (status, headers) => ({ status, headers, body: { error: { message: ECHO } } });

test.each(
  {
    'a rate limit': [failing(429, { 'retry-after': '17' }), 'model-unavailable', 'in 17 seconds'],
    'a wrong key': [failing(401), 'model-unavailable', 'did not accept the key'],
    'a wrong base URL': [failing(404), 'model-unavailable', 'MODEL_BASE_URL'],
    'a redirect': [failing(307, { location: '/elsewhere' }), 'model-unavailable', 'redirects'],
    "a proxy's page": [{ body: `<html>${ECHO}</html>` }, 'model-unavailable', 'web page'],
    'an error inside a 200': [failing(200), 'model-unavailable', 'error inside'],
    'another API than was set': [{ body: { content: [ECHO] } }, 'model-unavailable', 'MODEL_API'],
    'no answer in time': [undefined, 'model-unavailable', 'MODEL_TIMEOUT_SECONDS'],
    'a refusal': [chat('', { message: { content: null, refusal: ECHO } }), 'model-no-plan', 'refused'],
    'a cut-off that happens to parse': [chat(TEXT, { finish_reason: 'length' }), 'model-no-plan', 'cut off'],
    "anthropic's cut-off": [
      { body: { stop_reason: 'max_tokens', content: [] } },
      'model-no-plan',
      'cut off',
      'anthropic',
    ],
    "ollama's cut-off": [
      { body: { done_reason: 'length', message: { content: TEXT } } },
      'model-no-plan',
      'cut off',
      'ollama',
    ],
    "anthropic's failure to keep to the schema": [
      { body: { stop_reason: 'schema_enforcement_failed', content: [{ type: 'text', text: TEXT }] } },
      'model-no-plan',
      'could not hold',
      'anthropic',
    ],
    "anthropic's 400 for no credit": [
      { status: 400, body: { error: { message: 'Your credit balance is too low' } } },
      'model-unavailable',
      'billing',
      'anthropic',
    ],
    "openai's 429 for a spent quota": [
      { status: 429, body: { error: { code: 'project_spend_limit_exceeded' } } },
      'model-unavailable',
      'Waiting will not help',
    ],
    'prose around the JSON': [chat(`${ECHO}\n${TEXT}`), 'model-no-plan', 'not one JSON value'],
    'an endless reply': [{ body: ' '.repeat(9 << 20) }, 'too-large', '8 MiB'],
  },
  async (scene, [reply, code, phrase, api]) => {
    const requests = await useModel(scene.project(), () => reply, { api });
    const result = await ask(scene.with({ MODEL_TIMEOUT_SECONDS: reply ? undefined : '2' }));
    refused(result, code);
    says(result, phrase);
    assert.equal(
      [requests.length, scene.has('plan.json'), /BODY-MARK|must-not-be/.test(result.text)],
      [1, false, false],
    );
  },
);

test('a reply to a prompt that the server has cut is no plan', async (scene) => {
  scene.project({ files: { 'lib/add.sh': Array.from({ length: 6000 }, (_, n) => `# line ${n} of it\n`).join('') } });
  const counts = [4096, 29_000];
  const reply = () => ({ body: { done: true, prompt_eval_count: counts.shift(), message: { content: TEXT } } });
  await useModel(scene, reply, { api: 'ollama' });
  assert.match(refused(await ask(scene, '--only', 'lib/add.sh'), 'model-no-plan').message, 'only 4096 tokens');
  accepted(await ask(scene, '--only', 'lib/add.sh'));
});

test('a password in the URL is sent, or refused by name where the key needs its header', async (scene) => {
  const requests = await useModel(scene.project(), () => chat(TEXT));
  scene.env.MODEL_BASE_URL = scene.env.MODEL_BASE_URL.replace('//', '//me:p%40ss@');
  assert.match(refused(await ask(scene), 'model-unavailable').message, 'holds a password');
  accepted(await ask(scene.with({ MODEL_API_KEY: undefined })));
  assert.equal(
    requests.map(({ headers }) => atob(headers.authorization.replace('Basic ', ''))),
    ['me:p@ss'],
  );
});

test.slow()('a model behind a proxy may take more than five minutes', async (scene) => {
  await useModel(scene.project(), () => undefined);
  const proxy = await serve(scene, () => sleep(305_000, chat(TEXT)));
  accepted(await ask(scene.with({ HTTP_PROXY: proxy.origin })));
});

test('proxy variables are honoured', async (scene) => {
  const direct = await useModel(scene.project(), () => chat(TEXT));
  const proxy = await serve(scene, () => chat(TEXT));
  accepted(await ask(scene.with({ HTTP_PROXY: proxy.origin })));
  accepted(await ask(scene.with({ HTTP_PROXY: proxy.origin, NO_PROXY: '127.0.0.1' })));
  assert.equal(
    [proxy.requests.map(({ url }) => url), direct.length],
    [[`${scene.env.MODEL_BASE_URL}/chat/completions`], 1],
  );
});

test('a command gets the prompt in an empty folder, without the signing key', async (scene) => {
  scene
    .project()
    .program('model', `{ ls -A; echo "key:$GATE_KEY"; cat; } > ${scene.top}/seen; cat ${scene.input(plan())}`);
  const local = scene.with({ MODEL_COMMAND: 'model', GATE_KEY: scene.signer.pem });
  accepted(await local.gate('run', 'Make add add'));
  assert.is(
    scene.read('../seen'),
    `key:\n${(await local.exec('gate', 'plan', 'Make add add', '--print-prompt')).stdout}`,
  );
  for (const MODEL_COMMAND of ['false', 'no-such-model', 'a | b', undefined])
    refused(await ask(scene.with({ MODEL_COMMAND })), 'model-unavailable');
});

test('no model is asked when the run could not be signed', async (scene) => {
  const requests = await useModel(scene.project(), () => chat(TEXT));
  refused(await scene.with({ GATE_KEY_FILE: '/nowhere' }).gate('run', 'Make add add'), 'key-missing');
  assert.is(requests.length, 0);
});

test('the prompt has named files first, and nothing untracked, unsaved or held out', async (scene) => {
  const files = {
    'lib/zebra.sh': 'ZEBRA',
    'lib/other.sh': 'OTHER',
    'lib/big.sh': 'BIG'.repeat(30_000),
    'spec/held.sh': 'HELD',
    'docs/a.md': 'CONTEXT',
  };
  scene
    .project({ contract: { checks: ['sh spec/held.sh'] }, files })
    .write({ 'lib/new.sh': 'UNTRACKED', 'lib/other.sh': 'UNSAVED' });
  const { prompt, notes } = accepted(await scene.gate('plan', 'Mend zebra.sh.', '--context', 'docs', '--print-prompt'));
  assert.equal(prompt.match(/CONTEXT|ZEBRA|gave|OTHER|BIG|HELD|UNTRACKED|UNSAVED/g), [
    'CONTEXT',
    'ZEBRA',
    'gave',
    'OTHER',
  ]);
  assert.match(notes[0].message, 'lib/big.sh');
  refused(await ask(scene, '--context', 'lib/new.sh', '--print-prompt'), 'usage');
});

test('a file that the model has not seen whole may be edited, but not overwritten', async (scene) => {
  const answering = (value) => scene.with({ MODEL_COMMAND: `cat ${scene.input(value)}` });
  scene.project({ files: { 'lib/add.sh': `${'# a line of padding\n'.repeat(5000)}${BROKEN}` } });
  assert.is(refused(await ask(answering(plan())), 'plan-invalid').path, 'lib/add.sh');
  accepted(await ask(answering(plan()), '--only', 'lib/add.sh'));
  accepted(await ask(answering(plan({ path: 'lib/add.sh', replace: [{ old: 'echo 0', new: 'echo 5' }] }))));
});

test('a test in any folder that a check names is held out, with a note, unless --context names it', async (scene) => {
  scene.project({
    contract: { tests: ['make'], checks: ['run hidden lib'], testPaths: ['**/*_case.sh'] },
    files: { 'hidden/a_case.sh': 'HELD' },
  });
  const { prompt, notes } = accepted(await ask(scene, '--print-prompt'));
  assert.equal([prompt.includes('HELD'), prompt.includes(BROKEN)], [false, true]);
  assert.match(notes[0].message, 'held out for a check: hidden/a_case.sh');
  assert.match(accepted(await ask(scene, '--print-prompt', '--context', '.')).prompt, 'HELD');
});

test("the schema holds a model to the user's goal, if that fits a plan, and to the paths of --only", async (scene) => {
  await useModel(scene.project(), () => chat(plan()));
  const schemaFor = async (...args) =>
    accepted(await scene.gate('plan', ...args, '--print-prompt')).request.body.response_format.json_schema.schema
      .properties;
  const { goal, files } = await schemaFor('Make add add', '--only', 'lib/add.sh');
  assert.equal([goal.enum, files.items.anyOf[0].properties.path.enum], [['Make add add'], ['lib/add.sh']]);
  const free = await schemaFor('Add '.repeat(60));
  assert.equal([free.goal.enum, free.files.items.anyOf[0].properties.path.enum], [undefined, undefined]);
});

test.run();
