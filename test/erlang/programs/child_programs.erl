-module(child_programs).
-export([main/1]).

main(_) ->
    process_flag(trap_exit, true),
    show(arguments, run("/bin/echo", [{args, ["$HOME;", <<"a b">>]}])),
    show(status, shell("exit 3", [])),
    show(killed, shell("kill -9 $$", [])),
    show(errors, shell("echo e >&2", [stderr_to_stdout])),
    show(environment, shell("echo $ONE-$HOME", [{env, [{"ONE", "1"}, {"HOME", false}]}])),
    show(folder, shell("pwd", [{cd, "/"}])),
    show(lines, shell("printf 'ab\\nabcdef\\n'", [{line, 4}])),
    show(missing, reason(fun() -> open_port({spawn_executable, "/no/such"}, []) end)),
    show(not_a_program, reason(fun() -> open_port({spawn_executable, "/etc/passwd"}, []) end)),
    show(bad_option, reason(fun() -> open_port({spawn, "cat"}, [nonsense]) end)),
    show(no_driver, reason(fun() -> open_port({spawn_driver, "absent"}, []) end)),
    show(clashing, [reason(fun() -> open_port({spawn, "cat"}, Options) end)
                    || Options <- [[{line, 2}, {packet, 1}], [{parallelism, other}]]]),
    show(last_arguments, run("/bin/echo", [{args, ["a"]}, {args, ["b"]}])),
    show(stream_again, run("/bin/echo", [{args, ["a"]}, {packet, 4}, stream])),
    show(own_session, shell("set -- $(cat /proc/$$/stat); test $5 = $$ -a $6 = $$", [])),
    Both = open_port({spawn, "cat"}, [in, out]),
    true = port_command(Both, "both ways"),
    show(in_and_out, next(Both)),
    show(long_cmd, length(os:cmd("echo " ++ lists:duplicate(200000, $a)))),
    show(odd_cmd, [os:cmd("echo a #b"), os:cmd("kill -9 $$"), os:cmd("no_such_program"),
                   os:cmd(pwd) =:= os:cmd("pwd"), reason(fun() -> os:cmd([$a, 0, $b]) end)]),
    Cat = open_port({spawn, "cat"}, [{packet, 2}, binary]),
    true = port_command(Cat, ["he", <<"llo">>]),
    show(echo, next(Cat)),
    Cat ! {self(), {command, "again"}},
    show(by_message, next(Cat)),
    show(facts, [erlang:port_info(Cat, name), erlang:port_info(Cat, connected) =:= {connected, self()},
                 lists:member(Cat, erlang:ports())]),
    Cat ! {self(), close},
    show(closed, [next(Cat) || _ <- [1, 2]]),
    show(afterwards, [erlang:port_info(Cat), reason(fun() -> port_close(Cat) end)]),
    show(cmd, [os:cmd("echo a; echo b >&2; cat"), os:cmd("exit 1"), os:cmd("sleep 2 & echo first"),
               os:cmd("yes", #{max_size => 5})]).

show(Name, Value) -> io:format("~s: ~w~n", [Name, Value]).

reason(Fun) -> try Fun() catch error:Reason -> Reason end.

shell(Script, Options) -> run("/bin/sh", [{args, ["-c", Script]} | Options]).

run(Program, Options) ->
    Port = open_port({spawn_executable, Program}, [exit_status | Options]),
    Until = fun Until() ->
                case next(Port) of {exit, _} = End -> [End]; Other -> [Other | Until()] end
            end,
    Until().

next(Port) ->
    receive {Port, What} -> What; {'EXIT', Port, Reason} -> {exit, Reason} end.
