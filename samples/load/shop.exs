# shop.jasm, in Elixir.  joist load shop.exs
defmodule Shop do
  def load_test, do: [
    base: "http://127.0.0.1:8080",
    feeders: [accounts: [file: "accounts.csv", random: true]],
    assets: [photo: "photo.svg"],
    setup: :open_sale, user_setup: :log_in, teardown: :close_sale,
    scenarios: [browse: [weight: 3, ramp: ["3s to 20", "5s to 20", "2s to 0"], think: "200ms"],
                buy: [weight: 1]],
    thresholds: ["order p95 < 250ms", "error_rate < 1%, stop after 5s"]
  ]

  def open_sale, do: :http.post(:open_sale, "/sales") |> :http.json("/id")
  def close_sale(sale), do: :http.delete(:close_sale, "/sales/#{sale}")

  def log_in(sale) do
    form = Map.put(:load.next(:accounts), :csrf, csrf(:login_form, "/login"))
    :http.post(:login, "/login", form: form) |> use_token()
    sale
  end

  def browse(sale) do
    reply = api(:products, :get, "/api/products", query: [sale: sale])
    :load.check(:has_price, is_number(:http.json(reply, "/products/0/price")))
  end

  def buy(sale) do
    api(:order, :post, "/api/orders", json: %{sale: sale, product: 1})
    photo = [filename: "photo.svg", body: :load.asset(:photo)]
    parts = [csrf: csrf(:review_form, "/review"), photo: photo]
    api(:review, :post, "/api/reviews", multipart: parts)
  end

  defp api(step, method, path, options) do
    reply = :http.request(step, method, path, [expect: "2xx, 401"] ++ options)
    with {:ok, %{status: 401}} <- reply do
      :http.post(:refresh, "/refresh") |> use_token()
      :http.request(step, method, path, options)
    end
  end

  defp csrf(step, path), do: :http.get(step, path) |> :http.select("input[name=csrf]", :value)
  defp use_token(reply),
    do: :http.set_header(:authorization, "Bearer #{:http.json(reply, "/token")}")
end
