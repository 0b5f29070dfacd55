-module(code_replacement).
-export([main/1]).

main(_) ->
    [One, Two, Three] = [compiled(N) || N <- [1, 2, 3]],
    show(code:load_binary(changing, "first", One)),
    [Stays, Moves] = [spawn(changing, loop, []) || _ <- [1, 2]],
    show([ask(Stays), ask(Moves), code:which(changing), erlang:check_old_code(changing)]),
    show(code:load_binary(changing, "second", Two)),
    Moves ! upgrade,
    show([ask(Stays), ask(Moves), changing:only_2()]),
    show(try changing:only_1() catch error:Reason -> Reason end),
    show([erlang:check_process_code(Pid, changing) || Pid <- [Stays, Moves]]),
    show([erlang:load_module(changing, Three), code:soft_purge(changing), code:purge(changing)]),
    show([is_process_alive(Stays), ask(Moves), code:delete(changing), code:is_loaded(changing)]),
    show([ask(Moves), erlang:function_exported(changing, loop, 0)]),
    show([code:load_binary(changing, "third", Three), is_process_alive(Moves), changing:only_3()]),
    show([code:load_file(applications), code:load_file(applications), code:purge(applications),
          code:load_file(absent)]).

compiled(N) ->
    Text = io_lib:format(
        "-module(changing). -export([loop/0, only_~b/0]). only_~b() -> ~b. "
        "loop() -> receive upgrade -> changing:loop(); From -> From ! ~b, loop() end.", [N, N, N, N]),
    {ok, Tokens, _} = erl_scan:string(lists:flatten(Text)),
    {ok, changing, Bytes} = compile:forms(forms(Tokens, [])),
    Bytes.

forms([], []) -> [];
forms([{dot, _} = Dot | Tokens], Before) ->
    {ok, Form} = erl_parse:parse_form(lists:reverse(Before, [Dot])),
    [Form | forms(Tokens, [])];
forms([Token | Tokens], Before) -> forms(Tokens, [Token | Before]).

ask(Pid) ->
    Pid ! self(),
    receive N -> N end.

show(Term) -> io:format("~w~n", [Term]).
