// A WebSocket server that sends each message back. It prints its port.
const {WebSocketServer} = require('/usr/share/nodejs/ws');

const server = new WebSocketServer({host: '127.0.0.1', port: 0, backlog: 4096},
                                   () => console.log(server.address().port));
server.on('connection', socket => {
  socket.on('error', () => {});
  socket.on('message', (data, binary) => socket.send(data, {binary}));
});
