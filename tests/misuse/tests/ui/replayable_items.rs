use replay_runtime::replayable;

#[replayable]
struct NotATrait;

#[replayable]
unsafe trait NotSafe {}

macro_rules! methods {
    () => {};
}

#[replayable]
trait Hidden {
    methods!();
}

trait Unmarked {
    #[replayable(skip(id))]
    fn get(&self, id: u32);
}

fn main() {}
