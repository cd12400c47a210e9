import { createServer } from 'node:http';

export const API_KEY = 'key-that-must-not-be-printed';

/** A loopback server that records requests. `answer` gives `{ status, headers, body }`, or nothing to hang. */
export async function serve(scene, answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const seen = {
      method: request.method,
      url: request.url,
      headers: request.headers,
      text,
      body: text && JSON.parse(text),
    };
    requests.push(seen);
    const reply = await answer(seen);
    if (!reply) return;
    response
      .writeHead(reply.status ?? 200, reply.headers)
      .end(typeof reply.body === 'string' ? reply.body : JSON.stringify(reply.body));
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  scene.cleanups.push(() => server.close().closeAllConnections());
  return { requests, port: server.address().port, origin: `http://127.0.0.1:${server.address().port}` };
}

export async function useModel(scene, answer, { api, path = '/v1' } = {}) {
  const { requests, origin } = await serve(scene, answer);
  Object.assign(scene.env, {
    MODEL_BASE_URL: origin + path,
    MODEL_NAME: 'stand-in',
    MODEL_API_KEY: API_KEY,
    MODEL_API: api,
  });
  return requests;
}

export const chat = (content, more = {}) => ({
  body: {
    choices: [
      {
        finish_reason: 'stop',
        message: { content: typeof content === 'string' ? content : JSON.stringify(content) },
        ...more,
      },
    ],
  },
});

const PORTABLE = ['type', 'properties', 'required', 'additionalProperties', 'items', 'enum', 'anyOf', 'description'];

/** What one or another of the real APIs is documented to refuse in a schema. */
export function isPortable(schema, isRoot = true) {
  const { type, properties = {}, required = [], additionalProperties, items, anyOf = [] } = schema;
  const isClosed = additionalProperties === false && `${required}` === `${Object.keys(properties)}`;
  return (
    Object.keys(schema).every((key) => PORTABLE.includes(key)) &&
    (isRoot ? type === 'object' : Boolean(type) || anyOf.length > 0) &&
    (type !== 'object' || isClosed) &&
    [...Object.values(properties), ...anyOf, ...(items ? [items] : [])].every((inner) => isPortable(inner, false))
  );
}
