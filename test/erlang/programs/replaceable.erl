%% A library for `replaced_literals`, which purges it.
-module(replaceable).
-export([small/0, closure/0, large/0]).

small() ->
    {[1.5, 123456789012345678901234567890 | "text"], #{key => <<"short">>}, fun lists:sort/1,
     <<"a binary that is long enough to lie outside the block of the term that holds it">>}.

closure() ->
    Captured = ?MODULE:small(),
    fun(X) -> {X, Captured} end.

large() -> <<0:80000>>.
