%% Start-up: the whole run is timed from outside.
-module(hello).
-export([main/1]).

main(_) -> io:format("hello, ~p~n", [world]).
