// A gRPC server for the service of lab/lab.proto, on Node's http2 alone. It prints its port.
//   node server.js [REFLECTION_VERSION [KEY CERTIFICATE]]
const fs = require('fs');
const http2 = require('http2');
const zlib = require('zlib');

const [reflection, key, cert] = process.argv.slice(2);
const varint = n => n < 128 ? [n] : [n & 127 | 128, ...varint(n >> 7)];
const number = (tag, n) => Buffer.from([tag << 3, ...varint(n)]);
const field = (tag, ...parts) => {
  const bytes = Buffer.concat(parts.map(part => Buffer.from(part)));
  return Buffer.concat([Buffer.from([tag << 3 | 2, ...varint(bytes.length)]), bytes]);
};
const note = text => field(1, text);
// Of a message whose one field is a string.
const textOf = message =>
  message.subarray(message.findIndex((byte, at) => at > 0 && byte < 128) + 1).toString();
const framed = (message, flag = 0) => {
  const prefix = Buffer.from([flag, 0, 0, 0, 0]);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
};

// Descriptors, for reflection. The first imports the second, and a file that the server lacks.
const FILES = {
  'lab.Lab': Buffer.concat([
    field(1, 'lab.proto'), field(2, 'lab'), field(3, 'note.proto'), field(3, 'options.proto'),
    field(6, field(1, 'Lab'),
          field(2, field(1, 'Obey'), field(2, '.lab.Note'), field(3, '.lab.Note')),
          field(2, field(1, 'Spell'), field(2, '.lab.Note'), field(3, '.lab.Note'), number(6, 1))),
    field(12, 'proto3')]),
  'note.proto': Buffer.concat([
    field(1, 'note.proto'), field(2, 'lab'),
    field(4, field(1, 'Note'), field(2, field(1, 'text'), number(3, 1), number(4, 1), number(5, 9))),
    field(12, 'proto3')]),
  'lab.Damaged': Buffer.from([255]),
};

class Call {
  constructor(stream, headers) {
    Object.assign(this, {stream, headers, notes: []});
  }
  head(more = {}) {
    if (this.stream.headersSent) return;
    this.stream.respond({'content-type': 'application/grpc', ...more}, {waitForTrailers: true});
  }
  write(bytes) {
    this.head();
    return this.stream.write(bytes);
  }
  send(message) {
    return this.write(framed(message));
  }
  end(trailers = {'grpc-status': 0}) {
    if (this.stream.writableEnded || this.stream.destroyed) return;
    if (!this.stream.headersSent) {
      this.stream.respond({'content-type': 'application/grpc', ...trailers}, {endStream: true});
      return;
    }
    this.stream.on('wantTrailers', () => this.stream.sendTrailers(trailers));
    this.stream.end();
  }
  answer(message, trailers) {
    this.send(message);
    this.end(trailers);
  }
}

let refusals = 0;
let cancelled;
const cancellation = new Promise(resolve => cancelled = resolve);
const ORDERS = {
  hello: call => call.answer(note('hello')),
  metadata(call) {
    call.head({'x-seen': `${call.headers['x-user']} ${call.headers['x-id-bin']}`});
    call.answer(note(call.headers['grpc-timeout']), {'grpc-status': 0, 'x-sum-bin': 'AQI'});
  },
  missing: call => call.end({'grpc-status': 5, 'grpc-message': 'no %C3%A5 100%'}),
  late: call => call.end({'grpc-status': 4}),
  strange: call => call.end({'grpc-status': 99}),
  silent() {},
  none: call => call.end(),
  two(call) {
    call.send(note('one'));
    call.answer(note('two'));
  },
  cut(call) {
    call.write(framed(note('whole')).subarray(0, 8));
    call.end();
  },
  statusless: call => call.answer(note('hello'), {'x-other': 1}),
  garbage: call => call.answer(Buffer.from([255])),
  huge: call => call.write(Buffer.from([0, 255, 255, 255, 255])),
  zipped(call) {
    call.head({'grpc-encoding': 'gzip'});
    call.write(framed(zlib.gzipSync(note('unzipped')), 1));
    call.end();
  },
  proxy: call => call.stream.respond({':status': 503}, {endStream: true}),
  page: call => call.stream.respond({'content-type': 'text/html'}, {endStream: true}),
  reset: call => call.stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR),
  refuse(call) {
    if (refusals++ % 2 === 0) call.stream.close(http2.constants.NGHTTP2_REFUSED_STREAM);
    else call.answer(note('second try'));
  },
  goaway(call) {
    call.stream.session.goaway();
    call.answer(note('last'));
  },
  cancelled: call => cancellation.then(code => call.answer(note(`${code}`))),
};

const METHODS = {
  '/lab.Lab/Mirror': {
    message: (call, bytes) =>
      call.answer(bytes, {'grpc-status': 0, 'x-hex': bytes.subarray(0, 100).toString('hex')}),
  },
  '/lab.Lab/Obey': {message: (call, bytes) => ORDERS[textOf(bytes)](call)},
  '/lab.Lab/Join': {
    message: (call, bytes) => call.notes.push(textOf(bytes)),
    end: call => call.answer(note(call.notes.join('+'))),
  },
  '/lab.Lab/Spell': {
    message(call, bytes) {
      for (const letter of textOf(bytes)) call.send(note(letter));
      call.end({'grpc-status': textOf(bytes).endsWith('!') ? 10 : 0});
    },
  },
  '/lab.Lab/Flood': {
    message(call, bytes) {
      for (let left = Number(textOf(bytes)); left > 0; --left) call.send(note('x'.repeat(100000)));
      call.end();
    },
  },
  '/lab.Lab/Chat': {
    message(call, bytes) {
      if (textOf(bytes) === 'watch') call.stream.on('close', () => cancelled(call.stream.rstCode));
      if (textOf(bytes) === 'noisy') call.send(note('noise'));
      if (textOf(bytes) !== 'silent') call.send(bytes);
    },
    // Node ends the request of a stream that is reset too.
    end: call => setImmediate(() => call.end()),
  },
  [`/grpc.reflection.${reflection}.ServerReflection/ServerReflectionInfo`]: {
    message(call, bytes) {
      const file = FILES[textOf(bytes)];
      call.answer(file ? field(4, field(1, file)) : field(7, number(1, 5)));
    },
  },
};

const server = key ? http2.createSecureServer({key: fs.readFileSync(key), cert: fs.readFileSync(cert)})
                   : http2.createServer({maxSessionMemory: 100});
server.on('session', session => session.on('error', () => {}));
server.on('stream', (stream, headers) => {
  const call = new Call(stream, headers);
  const method = METHODS[headers[':path']];
  stream.on('error', () => {});
  if (!method || headers.te !== 'trailers') return call.end({'grpc-status': 12});
  let held = Buffer.alloc(0);
  stream.on('data', bytes => {
    held = Buffer.concat([held, bytes]);
    while (held.length >= 5 && held.length >= 5 + held.readUInt32BE(1) && !stream.closed) {
      const end = 5 + held.readUInt32BE(1);
      method.message(call, held.subarray(5, end));
      held = held.subarray(end);
    }
  });
  stream.on('end', () => stream.closed || method.end?.(call));
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
