// For k6: what `joist load ws://... --body hello -d 3s` does.
import ws from 'k6/ws';
import {Trend} from 'k6/metrics';

const roundTrip = new Trend('round_trip', true);

export default function () {
  ws.connect(__ENV.base, socket => {
    let sent;
    const send = () => {
      sent = Date.now();
      socket.send('hello');
    };
    socket.on('open', send);
    socket.on('message', () => {
      roundTrip.add(Date.now() - sent);
      send();
    });
    socket.setTimeout(() => socket.close(), 3000);
  });
}
