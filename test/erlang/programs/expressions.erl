%% Writes a module of random expressions around the boundaries of each kind of term, for `erl` to
%% judge. Run by `erl` itself, as expressions:write(Seed, Count, File).
%%
%% Operands reach each function as arguments, or are written in place so that the compiler picks
%% its instructions for constants. Each expression is tried as a value and in a guard.
-module(expressions).
-export([write/3]).

write(Seed, Count, File) ->
    rand:seed(exsss, Seed),
    Cases = [{N, expression(3), [operand(), operand(), operand()]} || N <- lists:seq(1, Count)],
    ok = file:write_file(File, [
        io_lib:format("-module(~s).~n-include(\"show.hrl\").~nmain(_) ->~n", [filename:basename(File, ".erl")]),
        [io_lib:format("    ?SHOW(unsigned(apply(?MODULE, ~s~w, ~w))),~n", [Kind, N, Operands])
         || {N, _, Operands} <- Cases, Kind <- [value, guard, match, steps]],
        "    ok.\n",
        %% Releases before 27 take the two zeros for one.
        "unsigned(X) when X == 0 -> abs(X);\nunsigned(X) -> X.\n",
        "three(A, B, C) -> [A, B | C].\n",
        [[functions(N, Text), steps(N)] || {N, Text, _} <- Cases]]).

%% Float arithmetic and calls, whose results are used in any order: work for the linker's plan.
steps(N) ->
    Names = ["A", "B", "C" | [[$V, Digit] || Digit <- "1234567"]],
    Step = fun(Count) ->
               Any = fun() -> pick(["0.5", "3" | lists:sublist(Names, Count)]) end,
               Sum = fun() -> [Any(), pick([" + ", " - ", " * ", " / "]), Any()] end,
               Value = pick([Sum(), Sum(), ["(", Sum(), ") / 4 + 1"], ["(catch hd(three(", Sum(), ", ", Any(), ", ", Any(), ")))"],
                             ["if ", Sum(), " > 1.0 -> ", Any(), "; true -> ", Any(), " end"]]),
               [lists:nth(Count + 1, Names), " = ", Value, ", "]
           end,
    io_lib:format("steps~w(A, B, C) -> ~s[unsigned(X) || X <- three(~s, ~s, [~s]), is_number(X)].~n",
                  [N, [Step(Count) || Count <- lists:seq(3, 9)], pick(Names), pick(Names), pick(Names)]).

functions(N, Text) ->
    io_lib:format("value~w(A, B, C) -> ~s.~n"
                  "guard~w(A, B, C) when ~s >= B -> yes;~nguard~w(_, _, _) -> no.~n"
                  "match~w(A, B, C) -> case ~s of ~s _ -> none end.~n",
                  [N, Text, N, Text, N, N, pick([bits(1), "A"]), [[pattern(), "; "] || _ <- [1, 2, 3]]]).

pick(List) -> lists:nth(rand:uniform(length(List)), List).

integer() ->
    pick([1, -1]) * (1 bsl pick([0, 1, 3, 7, 8, 16, 27, 31, 32, 53, 58, 59, 60, 61, 62, 63, 64, 65, 128]))
        + pick([-1, 0, 0, 1]).

operand() ->
    case rand:uniform(14) of
        1 -> pick([0.5, -1.5, 1.0, 2.0e18, 9007199254740992.0, 1.0e308, 5.0e-324]);
        2 -> pick([a, true, false, [], [1], "ab", {}, {1, 2.0}]);
        3 -> pick([#{}, #{1 => a, 1.0 => b}, maps:from_keys(lists:seq(0, pick([31, 32, 33])), 1)]);
        4 -> <<(integer()):(pick([0, 1, 7, 8, 9, 16, 64, 65, 520]))>>;
        5 -> rand:bytes(pick([1, 2, 4, 9, 17]));
        N when N < 9 -> rand:uniform(70) - 3;
        _ -> integer()
    end.

expression(0) ->
    pick(["A", "B", "C", "A", "B", io_lib:format("(~w)", [pick([integer(), rand:uniform(9), 2.5])])]);
expression(Depth) ->
    Part = fun() -> expression(rand:uniform(Depth) - 1) end,
    case rand:uniform(12) of
        1 -> ["(", Part(), pick([" bsl ", " bsr "]), "(", Part(), " rem 200))"];
        2 -> [pick(["abs", "-", "bnot", "trunc", "round", "ceil", "floor", "bit_size", "byte_size", "map_size"]), "(", Part(), ")"];
        3 -> ["(", Part(), pick([" < ", " =< ", " == ", " /= ", " > ", " >= "]), Part(), ")"];
        4 -> bits(Depth);
        5 -> ["(", pick(["A", "#{1 => B}", "#{B => 1, C => 2}"]), ")#{", pick(["B", "C", "1", "32"]), pick([" => ", " := "]), Part(), "}"];
        6 -> [pick(["map_get", "is_map_key"]), "(", pick(["1", "1.0", "B"]), ", ", pick(["A", "#{A => 1, C => 2}"]), ")"];
        _ -> ["(", Part(), pick([" + ", " - ", " * ", " + ", " - ", " * ", " div ", " rem ", " band ", " bor ", " bxor "]), Part(), ")"]
    end.

layout() ->
    Width = integer_to_list(pick([0, 1, 3, 7, 8, 9, 16, 24, 31, 32, 33, 59, 60, 61, 62, 63, 64, 65, 130])),
    pick([[":", Width, pick(["", "/little", "/signed", "/little-signed"])], [":", Width], [":", Width, "/bits"], "",
          [":", pick(["1", "2", "9"]), "/unit:8"], "/utf8", "/utf16-little", ":64/float", ":32/float-little"]).

bits(Depth) ->
    Segments = [["(", expression(rand:uniform(Depth) - 1), ")", pick([layout(), layout(), ":(C band 127)", ":8"])]
                || _ <- lists:seq(1, rand:uniform(3))],
    ["<<", lists:join(", ", Segments), ">>"].

pattern() ->
    First = pick([["P", layout()], ["P:(C band 63)", pick(["", "/signed", "/bits"])]]),
    ["<<", pick(["", "_:1, ", "0:2, ", "1:1, _:7, "]), First, pick([", Q/bits", ", Q/binary", [", Q", layout()], ", _:4, Q/bits"]), ">> -> {P, Q}"].
