-module(applications).
-export([main/1, start/2, prep_stop/1, stop/1, init/1]).

main(_) ->
    logger:set_primary_config(level, none),
    ok = application:load({application, base, [{vsn, "1"}, {env, [{size, 3}]}]}),
    [ok = application:load({application, Name, [{applications, [kernel, base]}, {mod, {?MODULE, How}},
                                                {modules, Modules}]})
     || {Name, How, Modules} <- [{shop, well, [?MODULE]}, {broken, badly, []}]],
    show([application:start(shop), application:start(absent), application:ensure_all_started(broken)]),
    show(application:ensure_all_started(shop)),
    show([application:start(shop), application:ensure_started(shop), application:unload(shop)]),
    show([application:get_application(What) || What <- [whereis(shop_top), ?MODULE, self()]]),
    show([application:get_key(base, vsn), application:get_key(shop, mod), application:get_key(shop, x)]),
    show([Name || {Name, _, _} <- application:which_applications()]),
    show([application:stop(shop), whereis(shop_top), application:stop(shop)]),
    show([application:stop(base), application:unload(base), application:get_env(base, size)]),
    show([application:ensure_all_started(compiler), application:get_key(compiler, applications)]).

start(normal, well) ->
    show({starting, application:get_application(), application:get_env(base, size)}),
    {ok, Top} = supervisor:start_link({local, shop_top}, ?MODULE, []),
    {ok, Top, first};
start(normal, badly) -> {error, no_way}.

init([]) -> {ok, {#{}, []}}.

prep_stop(State) -> {prepared, State, is_pid(whereis(shop_top))}.

stop(State) -> show({stopped, State}).

show(Term) -> io:format("~w~n", [Term]).
