//// The features of Gleam, without its library. Each check prints a line for the suites' runner.

@external(erlang, "io", "put_chars")
fn print(text: String) -> a

@external(erlang, "erlang", "integer_to_binary")
fn to_text(number: Int) -> String

@external(erlang, "erlang", "spawn_link")
fn spawn(work: fn() -> a) -> Pid

@external(erlang, "erlang", "is_pid")
fn is_pid(pid: Pid) -> Bool

type Pid

type Tree(item) {
  Leaf
  Node(left: Tree(item), item: item, right: Tree(item))
}

type Account {
  Account(owner: String, balance: Int)
}

fn insert(tree: Tree(Int), item: Int) -> Tree(Int) {
  case tree {
    Leaf -> Node(Leaf, item, Leaf)
    Node(left, own, right) if item < own -> Node(insert(left, item), own, right)
    Node(left, own, right) -> Node(left, own, insert(right, item))
  }
}

fn items(tree: Tree(a), later: List(a)) -> List(a) {
  case tree {
    Leaf -> later
    Node(left:, item:, right:) -> items(left, [item, ..items(right, later)])
  }
}

fn fold(over list: List(a), from total: b, with add: fn(b, a) -> b) -> b {
  case list {
    [] -> total
    [first, ..rest] -> fold(rest, add(total, first), add)
  }
}

fn then(result: Result(a, e), next: fn(a) -> Result(b, e)) -> Result(b, e) {
  case result {
    Ok(value) -> next(value)
    Error(why) -> Error(why)
  }
}

fn withdraw(account: Account, sum: Int) -> Result(Account, String) {
  case account.balance >= sum {
    True -> Ok(Account(..account, balance: account.balance - sum))
    False -> Error(account.owner <> " lacks " <> to_text(sum - account.balance))
  }
}

fn check(name: String, holds: Bool) -> Nil {
  let outcome = case holds {
    True -> "passed"
    False -> "wrong value"
  }
  print("case " <> name <> ": " <> outcome <> "\n")
  Nil
}

pub fn main() {
  check("trees", [3, 1, 2] |> fold(Leaf, insert) |> items([]) == [1, 2, 3])
  let spent = {
    use account <- then(withdraw(Account("ada", 10), 7))
    withdraw(account, 7)
  }
  check("use", spent == Error("ada lacks 4"))
  let assert <<size:4, _:4, body:bytes-size(size), _:bits>> = <<2:4, 0:4, "abc":utf8>>
  check("bit arrays", body == <<"ab":utf8>>)
  let assert "key=" <> value = "key=värde"
  check("prefixes", value == "värde")
  check("division", #(7 / fold([], 0, fn(a, _) { a }), 1.0 /. 4.0) == #(0, 0.25))
  check("processes", is_pid(spawn(fn() { Nil })))
}
