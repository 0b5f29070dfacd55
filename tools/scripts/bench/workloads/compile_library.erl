%% OTP's compiler at work: compile in memory the files that are named, one after another.
-module(compile_library).
-export([main/1]).

main([Includes | Files]) ->
    Options = [binary | [{i, Folder} || Folder <- string:lexemes(Includes, ":")]],
    Start = erlang:monotonic_time(microsecond),
    Compiled = [ok || File <- Files, element(1, compile:file(File, Options)) =:= ok],
    Stop = erlang:monotonic_time(microsecond),
    erlang:display({result, length(Compiled)}),
    erlang:display({micros, Stop - Start}).
