-module(streaming_hashes).
-export([main/1]).

main(_) ->
    show(pieces, [in_pieces(Hash) || Hash <- [md5, sha, sha256, sha512, sha3_256, blake2b]]),
    Start = crypto:hash_update(crypto:hash_init(sha256), "a"),
    [Left, Right] = [crypto:hash_update(Start, More) || More <- ["b", [<<"c">>]]],
    show(states_are_values, [crypto:hash_final(State) || State <- [Left, Right, Start, Start]]),
    {_, Monitor} = spawn_monitor(fun() -> exit(crypto:hash_update(Start, "d")) end),
    show(sent, receive {'DOWN', Monitor, _, _, Sent} -> crypto:hash_final(Sent) end),
    show(hmac, [crypto:mac_final(crypto:mac_update(crypto:mac_update(
                    crypto:mac_init(hmac, sha256, Key), "a"), ["b"])) || Key <- ["key", <<>>]]),
    Mac = crypto:mac_init(hmac, sha, "key"),
    crypto:mac_update(Mac, "in place"),
    show(cut, [crypto:mac_finalN(Mac, 4), crypto:macN(hmac, sha, "key", "in place", 4)]),
    show(refused, [try Call() catch error:_ -> refused end || Call <- [
        fun() -> crypto:hash_update(make_ref(), "a") end, fun() -> crypto:hash_final(Mac) end,
        fun() -> crypto:mac_update(Start, "a") end, fun() -> crypto:hash_update(Start, [256]) end,
        fun() -> crypto:macN(hmac, sha, "key", "a", 21) end]]),
    show(keeps_no_input, byte_size(term_to_binary(crypto:hash_update(Start, <<0:800000>>))) < 1000).

%% The long piece is hashed on a dirty thread.
in_pieces(Hash) ->
    Pieces = ["a", <<>>, [<<"b">>, $c], binary:copy(<<"d">>, 3000000), "e"],
    State = lists:foldl(fun(Piece, Before) -> crypto:hash_update(Before, Piece) end,
                        crypto:hash_init(Hash), Pieces),
    crypto:hash_final(State) =:= crypto:hash(Hash, Pieces).

show(Name, Value) -> io:format("~s: ~w~n", [Name, Value]).
