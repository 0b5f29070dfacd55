# Runs one file of Elixir's own tests. It is also the formatter that reports each case.
defmodule SuiteFile do
  use GenServer

  def main([file]) do
    {:ok, _} = :application.ensure_all_started(:elixir)
    Code.require_file("test/elixir/test_helper.exs")
    ExUnit.configure(autorun: false, seed: 1, formatters: [__MODULE__])
    Code.require_file(to_string(file))
    ExUnit.run()
    :erlang.halt()
  end

  def init(_), do: {:ok, nil}

  def handle_cast({:test_finished, test}, nil) do
    name = :erlang.phash2({test.module, test.name})
    IO.puts("\ncase #{name}: #{cause(test)}")
    {:noreply, nil}
  end

  def handle_cast(_, nil), do: {:noreply, nil}

  defp cause(%{state: nil}), do: "passed"

  defp cause(%{state: {:failed, [{_, %UndefinedFunctionError{} = error, _} | _]}}),
    do: "undef #{error.module}:#{error.function}/#{error.arity}"

  defp cause(test), do: "fails at line #{test.tags.line}"
end
