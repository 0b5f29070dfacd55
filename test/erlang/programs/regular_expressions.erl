-module(regular_expressions).
-export([main/1]).

main(_) ->
    Subjects = ["", "abc", "a1b22c333", <<"one two\r\nthree">>, ["x", <<"aab">>, $a]],
    Patterns = ["", "a", "(a)|(b)", "(x)?(\\d+)", "^\\w*$", "(|a)", "(?<late>b)|(?<early>a)", "\\s*"],
    Options = [[], [global], [anchored, caseless], [notempty], [{offset, 0}, notbol],
               [global, multiline, {newline, crlf}, {capture, first, list}],
               [{capture, all_but_first, binary}], [{capture, none}],
               [global, {capture, [2, late, "early", 9], list}]],
    [show(attempt(fun() -> re:run(S, P, O) end)) || S <- Subjects, P <- Patterns, O <- Options],
    [show({re:split(S, P, [{return, list}]), re:replace(S, P, "<&\\1>", [global, {return, binary}])})
     || S <- Subjects, P <- Patterns],
    {ok, Named} = re:compile("(?<b>.)(?<a>.)|(?<a>é)", [unicode, dupnames]),
    show(re:inspect(Named, namelist)),
    [show(re:run(S, Named, [{capture, all_names, list}])) || S <- ["é", [955, 956], <<"ab">>]],
    show(re:run(<<"aéb"/utf8>>, "", [unicode, global])),
    show(re:run(lists:duplicate(28, $a) ++ "!", "^(a+)+$", [report_errors, {match_limit, 100000}])),
    show(re:run(lists:duplicate(18, $a) ++ "!b", "^(a+)+$|b")),
    show(element(1, re:compile("(a"))),
    [show(attempt(Call)) || Call <- [
        fun() -> re:run("a", "(a") end, fun() -> re:run([955], "a") end,
        fun() -> re:run("a", "a", [unknown]) end, fun() -> re:compile("a", [global]) end,
        fun() -> re:run("a", Named, [caseless]) end,
        fun() -> re:run("a", setelement(5, Named, <<255, 255>>)) end]].

attempt(Call) -> try Call() catch error:Reason -> Reason end.

show(Term) -> io:format("~w~n", [Term]).
