%% The atom `all` marks a segment without a size, but is no size when a program computes it.
-module(computed_sizes).
-include("show.hrl").

main(_) ->
    Size = id(all),
    Bytes = id(<<7>>),
    ?SHOW(<<Bytes:Size/binary>>),
    ?SHOW(<<Bytes/binary, Bytes:Size/bits, 1>>),
    ?SHOW(if <<Bytes:Size/binary>> =:= Bytes -> built; true -> failed end),
    ?SHOW(case Bytes of <<Part:Size/binary>> -> Part; _ -> no_match end),
    ?SHOW(case Bytes of <<_:Size/bits, _/bits>> -> skipped; _ -> no_match end).
