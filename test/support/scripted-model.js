// A model that follows a script, in the wire format of each coding agent. Run as a program, it serves that model on
// loopback while one command runs, so that both can be started in a network namespace of their own:
//   node scripted-model.js SCRIPT TRANSCRIPT COMMAND...
// A step is { write, content }, { shell }, { tool, input } or { say }. After the last one the model says "Done".
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { resolve } from 'node:path';

export const PORT = 8099;

const events = (list) => list.map((data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`).join('');
const chunks = (list) => list.map((data) => `data: ${JSON.stringify(data)}\n\n`).join('');

const anthropic = {
  path: /\/messages(\?|$)/,
  isTurn: ({ tools = [] }) => tools.some(({ name }) => name === 'Bash'),
  write: (path, content, text) => ['Write', { file_path: resolve(workingFolderIn(text), path), content }],
  shell: (command) => ['Bash', { command, description: 'Run a command' }],
  reply({ say, call }, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'script', content: [], usage };
    const block = call ? { type: 'tool_use', id: `toolu_${id}`, name: call[0], input: {} } : { type: 'text', text: '' };
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(call[1]) }
      : { type: 'text_delta', text: say };
    return events([
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ]);
  },
};

const workingFolderIn = (text) => /working directory: ([^\\"\s]+)/i.exec(text)?.[1] ?? '/';

const responses = {
  path: /\/responses$/,
  isTurn: (body) => JSON.stringify(body).includes('"exec_command"'),
  write: (path, content) => [
    'apply_patch',
    `*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^(?=.*\n)/gm, '+')}*** End Patch`,
  ],
  shell: (cmd) => ['exec_command', { cmd, yield_time_ms: 30_000 }],
  reply({ say, call }, id) {
    const [namespace, name] = call?.[0].includes('/') ? call[0].split('/') : [undefined, call?.[0]];
    const item = !call
      ? { type: 'message', role: 'assistant', id: `msg_${id}`, content: [{ type: 'output_text', text: say }] }
      : typeof call[1] === 'string'
        ? { type: 'custom_tool_call', call_id: `call_${id}`, name, input: call[1] }
        : { type: 'function_call', call_id: `call_${id}`, namespace, name, arguments: JSON.stringify(call[1]) };
    return events([
      { type: 'response.created', response: { id: `resp_${id}` } },
      { type: 'response.output_item.done', item },
      { type: 'response.completed', response: { id: `resp_${id}` } },
    ]);
  },
};

const gemini = {
  path: /[gG]enerateContent/,
  isTurn: ({ tools = [] }) => JSON.stringify(tools).includes('"read_file"'),
  write: (path, content) => ['write_file', { file_path: path, content }],
  shell: (command) => ['run_shell_command', { command }],
  reply({ say, call }, _id, url) {
    const part = call ? { functionCall: { name: call[0], args: call[1] } } : { text: say };
    const body = { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }] };
    return url.includes('stream') ? chunks([body]) : JSON.stringify(body);
  },
};

const chat = {
  path: /\/chat\/completions$/,
  isTurn: ({ tools = [] }) => tools.length > 0,
  write: (filePath, content) => ['write', { filePath, content }],
  shell: (command) => ['bash', { command, description: 'Run a command' }],
  reply({ say, call }, id) {
    const called = call && { name: call[0], arguments: JSON.stringify(call[1]) };
    const delta = call
      ? { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: called }] }
      : { content: say };
    const choices = [{ delta }, { delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }];
    return `${chunks(choices.map((choice) => ({ id: `${id}`, choices: [{ index: 0, ...choice }] })))}data: [DONE]\n\n`;
  },
};

function callOf(api, step, text) {
  if (step.write) return api.write(step.write, step.content, text);
  return step.shell ? api.shell(step.shell) : step.tool && [step.tool, step.input];
}

/** Each turn's request becomes a line of the transcript. Side requests, as for a title, are answered and left out. */
function serve(steps, transcript) {
  let count = 0;
  return createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const api = [anthropic, responses, gemini, chat].find(({ path }) => path.test(request.url));
    if (!api || !text) return response.writeHead(404).end('{}');
    const body = JSON.parse(text);
    if (api.isTurn(body)) appendFileSync(transcript, `${JSON.stringify(body)}\n`);
    const step = (api.isTurn(body) && steps.shift()) || { say: 'Done' };
    const reply = api.reply({ say: step.say, call: callOf(api, step, text) }, ++count, request.url);
    response.writeHead(200, { 'content-type': reply.startsWith('{') ? 'application/json' : 'text/event-stream' });
    response.end(reply);
  });
}

if (process.argv[1] === import.meta.filename) {
  const [script, transcript, program, ...args] = process.argv.slice(2);
  process.on('SIGINT', () => {});
  serve(JSON.parse(readFileSync(script, 'utf8')), transcript).listen(PORT, '127.0.0.1', () =>
    spawn(program, args, { stdio: 'inherit' }).on('exit', (code) => process.exit(code ?? 1)),
  );
}
