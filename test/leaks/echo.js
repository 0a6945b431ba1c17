const PUBLIC_URL = 'https://toolbus.example';

/** All that a request holds, with the parts of its credentials also by themselves. */
function echoOf({ path, query, headers, body, text }) {
  const [scheme, credential = ''] = (headers.authorization ?? '').split(' ');
  return {
    text: `No page at ${path} for ${query.get('value') ?? headers['x-value'] ?? text}`,
    lastSegment: path.split('/').at(-1),
    user: scheme === 'Basic' ? Buffer.from(credential, 'base64').toString().split(':')[0] : credential,
    session: /session=(.*)/.exec(headers.cookie)?.[1],
    body,
  };
}

/** Sends the echo as the result of a call that has a callback. */
function echoByCallback(api, request) {
  return api.post(request.headers['toolbus-callback-url'].replace(PUBLIC_URL, ''), echoOf(request));
}

module.exports = { echoByCallback, echoOf, PUBLIC_URL };
