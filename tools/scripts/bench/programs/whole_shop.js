// samples/load/shop.jasm, for k6. The flags give the load.
import { check } from "k6";
import { SharedArray } from "k6/data";
import exec from "k6/execution";
import http from "k6/http";

export const options = {
  noCookiesReset: true,
  thresholds: { "http_req_duration{name:order}": ["p(95)<250"], http_req_failed: ["rate<0.01"] },
};

const base = __ENV.base;
const photo = open(__ENV.photo, "b");
const accounts = new SharedArray("accounts", () =>
  open("../../../../samples/load/accounts.csv").trim().split("\n").slice(1).map((line) => {
    const [, user, password] = line.match(/^([^,]*),"?(.*?)"?$/);
    return { user, password };
  }));
const mayExpire = http.expectedStatuses({ min: 200, max: 299 }, 401);
let token;

export function setup() {
  return http.post(`${base}/sales`).json("id");
}

export function teardown(sale) {
  http.del(`${base}/sales/${sale}`);
}

export default function (sale) {
  if (token === undefined) {
    const account = accounts[Math.floor(Math.random() * accounts.length)];
    token = http.post(`${base}/login`, { ...account, csrf: csrf("/login") }).json("token");
  }
  if (exec.scenario.iterationInTest % 4 !== 0) {
    const reply = api("products", "GET", `/api/products?sale=${sale}`);
    check(reply, { has_price: (r) => typeof r.json("products.0.price") === "number" });
    return;
  }
  api("order", "POST", "/api/orders", JSON.stringify({ sale, product: 1 }),
      { "Content-Type": "application/json" });
  api("review", "POST", "/api/reviews",
      { csrf: csrf("/review"), photo: http.file(photo, "photo.svg", "image/svg+xml") });
}

function csrf(path) {
  return http.get(base + path).html().find("input[name=csrf]").attr("value");
}

function api(name, method, path, body, headers) {
  const send = (more) => http.request(method, base + path, body, {
    headers: { ...headers, Authorization: `Bearer ${token}` }, tags: { name }, ...more,
  });
  const reply = send({ responseCallback: mayExpire });
  if (reply.status !== 401) return reply;
  token = http.post(`${base}/refresh`).json("token");
  return send({});
}
