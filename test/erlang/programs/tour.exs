defprotocol Size do
  def of(thing)
end

defimpl Size, for: List do
  def of(list), do: length(list)
end

defmodule Stack do
  use GenServer
  def start_link(items), do: GenServer.start_link(__MODULE__, items, name: __MODULE__)
  def init(items), do: {:ok, items}
  def handle_call(:pop, _, [top | rest]), do: {:reply, top, rest}
end

defmodule TourTest do
  use ExUnit.Case

  test "collections and protocols" do
    squares = Stream.iterate(1, &(&1 + 1)) |> Stream.map(&(&1 * &1)) |> Enum.take(4)
    assert {squares, Size.of(squares)} == {[1, 4, 9, 16], 4}
  end

  test "strings and regular expressions" do
    assert String.upcase("straße") == "STRASSE"
    assert Regex.named_captures(~r/(?<year>\d{4})-/u, "é 2030-01") == %{"year" => "2030"}
  end

  test "tasks and agents" do
    {:ok, agent} = Agent.start_link(fn -> 0 end)
    1..10 |> Task.async_stream(fn n -> Agent.update(agent, &(&1 + n)) end) |> Stream.run()
    assert Agent.get(agent, & &1) == 55
  end

  test "a supervised server" do
    start_supervised!({Stack, [:a, :b]})
    assert GenServer.call(Stack, :pop) == :a
  end

  test "a failure is explained" do
    assert Enum.sum([1, 2]) == 4
  end
end
