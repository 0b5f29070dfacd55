// shop.jasm, for k6.
import http from "k6/http";

const accounts = [
  { user: "user1", password: "first password" },
  { user: "user2", password: "with, a comma" },
  { user: "user3", password: "pässword" },
];

export default function () {
  const account = JSON.stringify(accounts[__ITER % accounts.length]);
  const reply = http.post(`${__ENV.base}/login`, account, {
    headers: { "Content-Type": "application/json" },
  });
  http.get(`${__ENV.base}/orders`, { headers: { Authorization: `Bearer ${reply.json("token")}` } });
}
