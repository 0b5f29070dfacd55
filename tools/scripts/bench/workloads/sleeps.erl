%% Sleeps that many times, for that many milliseconds each.
-module(sleeps).
-export([main/1]).

main([Count, Length]) ->
    Start = erlang:monotonic_time(microsecond),
    Slept = sleep(list_to_integer(Count), list_to_integer(Length), 0),
    erlang:display({result, Slept}),
    erlang:display({micros, erlang:monotonic_time(microsecond) - Start}).

sleep(Count, _, Count) -> Count;
sleep(Count, Length, Slept) -> receive after Length -> sleep(Count, Length, Slept + 1) end.
