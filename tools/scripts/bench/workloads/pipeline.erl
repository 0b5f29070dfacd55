%% A stream through a chain of processes, each of which changes the items, with a window of credit.
%% Size: items.
-module(pipeline).
-export([main/1]).

main([]) -> measure(200000);
main([Size | _]) -> measure(list_to_integer(Size)).

measure(Size) ->
    Start = erlang:monotonic_time(microsecond),
    Result = run(Size),
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, Result}),
    erlang:display({micros, Stop - Start}).

run(Items) ->
    Stages = [fun(X) -> X + 1 end, fun(X) -> {X, [X]} end, fun({X, [Y]}) -> X + Y end,
              fun(X) -> #{value => X} end, fun(#{value := X}) -> X rem 1000 end],
    First = lists:foldr(fun(Step, Next) -> spawn(fun() -> stage(Step, Next) end) end, self(),
                        Stages ++ Stages),
    feed(Items, First, 0, 0).

stage(Step, Next) -> receive {item, X} -> Next ! {item, Step(X)}, stage(Step, Next) end.

feed(0, _, 0, Sum) -> Sum;
feed(N, First, Out, Sum) when N > 0, Out < 100 -> First ! {item, N}, feed(N - 1, First, Out + 1, Sum);
feed(N, First, Out, Sum) -> receive {item, X} -> feed(N, First, Out - 1, Sum + X) end.
