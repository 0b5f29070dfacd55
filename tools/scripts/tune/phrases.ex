# Elixir's library and its compiler at work, for choosing superinstructions.
defmodule Phrases do
  def main do
    lines = for n <- 1..1500, do: "Line #{n}: the #{rem(n * n, 97)} quick föxes, #{inspect({n, [a: 1]})}"

    lines
    |> Stream.flat_map(&String.split/1)
    |> Stream.map(&String.downcase/1)
    |> Enum.frequencies()
    |> Enum.sort_by(fn {word, count} -> {-count, String.length(word)} end)
    |> Enum.chunk_every(7)
    |> Enum.into(MapSet.new(), &Enum.reduce(&1, 0, fn {_, count}, sum -> sum + count end))

    for n <- 1..20, do: Code.eval_string("for x <- 1..#{n}, rem(x, 2) == 0, into: %{}, do: {x, x}")
    :ok
  end
end
